"""The baseline for writes: our own server, on which every write after the first returns that one's result at once."""

from lineage_gql.cli import main
from lineage_gql.repository.writing.writer import Writer

stored_write = Writer.write
first = None


async def write_nothing(self, *arguments):
    global first
    first = first or await stored_write(self, *arguments)
    return first


if __name__ == "__main__":
    Writer.write = write_nothing
    main()
