"""`check warehouse`: a scratch database on which a migration has run, compared with the stored one."""
