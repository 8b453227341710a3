"""PostgreSQL's word on a migration of a seeded schema: run it, try all that used the schema, and roll back."""

import re

import asyncpg

from tests.support.postgres import run_apart

_RELATION = "SELECT oid, oid::regclass::text AS name FROM pg_class WHERE oid IN ($1, to_regclass($2))"
_ROUTINE = """
SELECT oid, format('%s.%I', pronamespace::regnamespace, proname) AS name
FROM pg_proc WHERE oid IN ($1, to_regprocedure($2 || '(integer)'))
"""
_TRIGGER = """
SELECT t.oid, format('%s SET %2$I = %2$I', tgrelid::regclass, attname) AS name
FROM pg_trigger t JOIN pg_attribute ON attrelid = tgrelid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
WHERE (t.oid = $1 OR tgname = split_part($2, '.', 2)) AND tgparentid = 0 ORDER BY attnum = ANY (tgattr) DESC LIMIT 1
"""
# For each kind: how to find one, by its oid (it may have been renamed) or its name (or made again), and how to try it.
_TRIALS = {
    "VIEW": (_RELATION, "SELECT * FROM {0}"),
    "MATERIALIZED VIEW": (_RELATION, "SELECT * FROM {0}; REFRESH MATERIALIZED VIEW {0}"),
    "PURE": (_ROUTINE, "SELECT * FROM {0}(1)"),
    "FUNCTION": (_ROUTINE, "SELECT * FROM {0}(1)"),
    "PROCEDURE": (_ROUTINE, "CALL {0}(1)"),
    "TRIGGER": (_TRIGGER, "UPDATE {0}"),
}


def script(statements):
    return "".join(f"{statement};\n" for statement in statements)


class Judge:
    def __init__(self, url, schema):
        self._url, self._schema = url, schema
        self._oids = {thing: 0 for thing in schema.things if thing.kind in _TRIALS}
        run_apart(self._build())
        assert self.failures([]) == [], script(schema.ddl)

    def failures(self, statements):
        """Say why the migration is refused, or else what fails after it. Nothing, if it is harmless."""
        return run_apart(self._failures(statements))

    async def _build(self):
        connection = await asyncpg.connect(self._url)
        try:
            await connection.execute(script([*self._schema.ddl, *self._schema.rows]))
            for thing in self._oids:
                self._oids[thing] = await connection.fetchval(_TRIALS[thing.kind][0], 0, str(thing))
                if thing.kind == "MATERIALIZED VIEW":  # made before the rows came
                    await connection.execute(f"REFRESH MATERIALIZED VIEW {thing}")
        finally:
            await connection.close()

    async def _failures(self, statements):
        # A new session each time, since PL/pgSQL keeps the plans and types of its first call.
        connection = await asyncpg.connect(self._url)
        try:
            try:
                await connection.execute(script(["BEGIN", *statements, "RESET search_path"]))
            except asyncpg.PostgresError as error:
                return [f"refused: {error.sqlstate} {error.message}"]
            trials = {name: script(file) for name, file in (self._schema.queries | self._schema.scripts).items()}
            failures = []
            for thing, oid in self._oids.items():
                finding, trial = _TRIALS[thing.kind]
                if found := await connection.fetchrow(finding, oid, str(thing)):
                    trials[thing.name] = trial.format(found["name"])
                elif not _is_dropped_by_name(thing, statements):
                    failures.append(f"{thing.name}: is gone")
            for name, trial in trials.items():
                await connection.execute("SAVEPOINT trial")
                try:
                    await connection.execute(trial)
                except asyncpg.PostgresError as error:
                    failures.append(f"{name}: {error.sqlstate} {error.message}")
                await connection.execute("ROLLBACK TO trial")
            return failures
        finally:
            await connection.close()  # which rolls back


def _is_dropped_by_name(thing, statements):
    """A trigger is part of its table, so to name either is to mean it."""
    names = {thing.name, thing.parent.name} if thing.parent else {thing.name}
    drops = [statement.partition(" ON ")[0] for statement in statements if statement.startswith("DROP")]
    return any(names & set(re.findall(r"\w+", drop)) for drop in drops)
