"""The processes in which the server analyses SQL, so that no statement can hold it up or fill its memory."""
