"""The state of a database, kept so that a ROLLBACK can bring it back."""

from copy import copy

from lineage_gql.sql.playing.database import Database
from lineage_gql.sql.tables import Place, Table


class Snapshot:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._places = {place: _copied(place) for place in _all_places(database)}
        self._objects = {each: copy(each) for each in database.objects}
        self._dependencies = database.dependencies.copy()
        self._lost_in, self._spared = dict(database.lost_in), dict(database.spared)

    def restore(self) -> None:
        """Put everything back in the same places and objects, to which others hold references."""
        database = self._database
        for place in _all_places(database):
            table = Table.as_stored(place.stored) if place.stored else None  # of one that was first named since
            untouched = Place(place.name, place.stored, table, place.resource, is_temporary=place.is_temporary)
            vars(place).update(vars(_copied(self._places.get(place, untouched))))
        database.objects_by_name.clear()
        for each, saved in self._objects.items():
            vars(each).update(vars(saved))
            database.objects_by_name[each.name.table].append(each)
        database.dependencies, database.lost_in = self._dependencies.copy(), dict(self._lost_in)
        database.spared = dict(self._spared)
        database.rehome()


def _all_places(database: Database) -> list[Place]:
    return [*database.places, *database.places.temporary.values()]


def _copied(place: Place) -> Place:
    other = copy(place)
    other.table = place.table and place.table.copy()
    return other
