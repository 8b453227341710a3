"""The marks that `make test-quick` selects by, worked out from what each test uses."""

import inspect

from hypothesis import is_hypothesis_test

# Helpers that start a process, try many generated cases, or read other people's large files.
_SLOW_HELPERS = {"Server", "Throwaway", "command", "succeed", "create_key", "subprocess", "given", "shared_path"}


def marks_of(item):
    """Name the marks that a collected test earns."""
    fixtures = set(item.fixturenames)
    if "database_url" in fixtures and hasattr(item, "callspec"):
        fixtures.add(item.callspec.params.get("database_url"))  # its parameter names a fixture
    helpers = _names_used(inspect.unwrap(item.function).__code__, item.module)
    earned = {
        "postgres": fixtures & {"postgres_url", "postgres_server"},
        "browser": "browser" in fixtures,
        "slow": fixtures & {"serve", "mariadb_server"} or helpers & _SLOW_HELPERS or is_hypothesis_test(item.function),
    }
    return [mark for mark, is_earned in earned.items() if is_earned]


def _names_used(code, module):
    """Collect the names that code uses, also in its inner functions and in those of its module that it calls."""
    names, pending = set(), [code]
    while pending:
        code = pending.pop()
        pending += filter(inspect.iscode, code.co_consts)
        for name in set(code.co_names) - names:
            names.add(name)
            helper = getattr(module, name, None)
            if inspect.isfunction(helper) and helper.__module__ == module.__name__:
                pending.append(inspect.unwrap(helper).__code__)
    return names
