"""Logs how each test of pytest or unittest ends, in the format that log.go reads.

Every Python program loads this module, so it does little until a runner is imported.
It must run on Python 3.6, so annotations that it cannot evaluate are quoted.
"""

import os
import sys

TYPE_CHECKING = False  # Importing it from typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
    from importlib.machinery import ModuleSpec
    from pathlib import Path
    from types import ModuleType
    from typing import Any, ClassVar
    from unittest import TestCase, TestSuite

    from pytest import CollectReport, Config, Item, Session, TestReport

    Fields = dict[str, Any]  # a test, as the log and the selection spell it
    HookWrapper = Generator[None, Any, None]

HERE: str = globals()["HERE"]  # triad_tests.py sets it to this folder.
INSIDE = "TRIAD_INSIDE_TEST"


class Log:
    """The log of one run. A runner that a test starts meanwhile is not logged."""

    current: "ClassVar[Log | None]" = None

    @classmethod
    def begin(cls, runner: str) -> "Log | None":
        if cls.current or os.environ.get(INSIDE):
            return None
        try:
            cls.current = cls(runner)
        except OSError:
            return None
        # The programs that tests start need no hook.
        os.environ[INSIDE] = "1"
        own = [entry for entry in os.environ.pop("PYTHONPATH", HERE).split(os.pathsep) if entry != HERE]
        if own:
            os.environ["PYTHONPATH"] = os.pathsep.join(own)
        return cls.current

    def __init__(self, runner: str) -> None:
        import json
        import time

        # These are kept because tests replace them with mocks.
        self.encode, self.send = json.JSONEncoder().encode, os.write
        name = "%d-%d.log" % (time.time() * 1e9, os.getpid())
        self.file = os.open(os.path.join(HERE, "..", "logs", name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.write(runner=runner, status="loading", file=os.path.join(os.getcwd(), ""))

    def write(self, output: str = "", **fields: object) -> None:
        if len(output) > 16000:
            output = output[:8000] + "\n...\n" + output[-8000:]
        try:
            self.send(self.file, (self.encode(dict(fields, output=output)) + "\n").encode())
        except OSError:
            pass

    def refuse(self, message: str, files: "list[str]") -> None:
        """Logs that the arguments name what does not exist, and the files in which it could be added."""
        for file in files:
            self.write(status="refused", file=os.path.abspath(file), output=message)
            message = ""

    def end(self) -> None:
        self.write(status="loaded")
        Log.current = None
        os.environ.pop(INSIDE, None)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [HERE, os.environ.get("PYTHONPATH")]))


class Selection:
    """The tests that triad asks for, in the format of selection.go."""

    @classmethod
    def read(cls, name: str = "selection.json") -> "Selection | None":
        import json

        try:
            with open(os.path.join(HERE, "..", name), "rb") as file:
                return cls(json.load(file))
        except OSError:
            return None

    def __init__(self, targets: "list[Fields]") -> None:
        self.targets = targets
        self.wanted = {(target["file"], target["name"]) for target in targets}
        self.folders = tuple(target["file"] for target in targets if target["file"].endswith(os.sep))

    def has(self, file: str, name: str = "", function: str = "") -> bool:
        file = file and os.path.normpath(file)
        return (file, function or name) in self.wanted or (file, "") in self.wanted or file.startswith(self.folders)

    def others(self, items: "list[Item]", tests: "list[Fields]") -> "list[Item]":
        """Returns the items that are no targets. A target whose case is not among them stands for its function."""
        names = [(os.path.normpath(test["file"]), test["name"]) for test in tests]
        cases = {(t["file"], t["case"]) for t in self.targets}.intersection(names)
        unmatched = Selection([t for t in self.targets if (t["file"], t["case"]) not in cases])
        return [
            item for item, test, name in zip(items, tests, names) if name not in cases and not unmatched.has(**test)
        ]

    def touches(self, path: str, but: "Sequence[str]" = ()) -> bool:
        """Tells whether a file or folder may hold a selected test, in another file than those given."""
        files = (file for file, _ in self.wanted if file and file not in but)
        return any(within(file, path) or within(path, file) for file in files)

    def added(self, top: str) -> "list[str]":
        """Returns the Python files below top that must run whether the command names them or not."""
        return [t["file"] for t in self.targets if t["added"] and t["file"].endswith(".py") and within(t["file"], top)]


def within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def own_modules() -> "list[str]":
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    installed = os.path.dirname(os.__file__)
    return [file for file in files if file and not within(file, installed) and "-packages" not in file]


def may_define(file: str, names: "list[str]") -> "list[str]":
    """Returns the files that could give a test file the class or test that it lacks."""
    import re

    with open(file, encoding="utf-8", errors="replace") as opened:
        source = opened.read()
    is_spelt = set(re.findall(r"\w+", source)).issuperset(name.partition("[")[0] for name in names)
    borrows = re.search(r"import \*|globals\(|(?<!\.)setattr\(|class \w+\((?!(unittest\.)?TestCase\))", source)
    return [file] + (own_modules() if is_spelt or borrows else [])


def is_rerun(report: "TestReport") -> bool:
    return str(report.outcome) == "rerun"  # pytest-rerunfailures adds this outcome.


def pytest_hook(**options: bool) -> "Callable[[Any], Any]":
    """Does the work of pytest.hookimpl, which cannot be imported yet."""

    def mark(method: "Any") -> "Any":
        method.pytest_impl = options
        return method

    return mark


class PytestPlugin:
    def __init__(self, config: "Config", log: Log) -> None:
        self.config, self.log = config, log
        self.running: dict[str, list[TestReport]] = {}
        self.retried: set[str] = set()
        self.selection, self.exceptions = Selection.read(), Selection.read("exceptions.json")
        self.failures = 0

    def pytest_cmdline_main(self, config: "Config") -> None:
        config.option.update_snapshots = False  # syrupy's tests would pass whatever the code does.
        if getattr(config.option, "lf", False):  # as in `pytest || pytest --last-failed`
            self.log.write(status="retrying")
        if self.selection or self.exceptions:
            self.log.write(status="selected")
            # The workers of pytest-xdist would collect by the command's own arguments.
            vars(config.option).update(numprocesses=0, dist="no", tx=[])
        # The whole run has checked the coverage floor, unless it was told not to after a failure.
        if self.selection or self.exceptions and not getattr(config.option, "no_cov_on_fail", False):
            config.known_args_namespace.cov_fail_under = 0
        if not self.selection:
            return
        added = self.selection.added(self.identify("")["file"])
        paths = {arg: os.path.abspath(arg.partition("::")[0]) for arg in config.args}
        config.args = [
            arg for arg in config.args if config.option.pyargs or self.selection.touches(paths[arg], added)
        ] + added
        vars(config.option).update(maxfail=0, stepwise=False, continue_on_collection_errors=True)
        if added:
            vars(config.option).update(keyword="", markexpr="", deselect=None)

    @pytest_hook(hookwrapper=True)
    def pytest_cmdline_parse(self, args: "list[str]") -> "HookWrapper":
        failure = (yield).excinfo
        if failure and failure[0].__name__ == "UsageError" and ": error: " in str(failure[1]):
            message = str(failure[1]).partition(": error: ")[2].splitlines()[0]
            self.log.refuse(message, self.settings(args) + own_modules())

    @pytest_hook(hookwrapper=True)
    def pytest_collection(self) -> "HookWrapper":
        failure = (yield).excinfo
        for message in failure[1].args if failure and failure[0].__name__ == "UsageError" else []:
            line = str(message).partition("\n")[0]
            file, *names = line[len("not found: ") :].split("::")
            if line.startswith("not found: ") and os.path.isfile(file):
                self.log.refuse(line, may_define(file, names) + self.settings([file]))

    def settings(self, args: "list[str]") -> "list[str]":
        """Returns the files, present or not, from which pytest would take options and plugins."""
        import glob
        from pathlib import Path

        paths = [str(arg).partition("::")[0] for arg in args] + glob.glob("test*") + ["."]
        if getattr(self.config, "inipath", None):
            paths += [self.config.inipath] + self.config.getini("testpaths")
        places = [Path(os.path.abspath(path)) for path in paths if os.path.exists(path)]
        folders = {folder for place in places for folder in [place, *place.parents] if folder.is_dir()}
        names = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml tox.ini setup.cfg".split()
        return [str(path) for path in places if path.suffix in (".ini", ".toml", ".cfg")] + [
            str(folder / name) for folder in folders for name in names
        ]

    def pytest_ignore_collect(self, collection_path: "Path") -> "bool | None":
        return True if self.selection and not self.selection.touches(str(collection_path)) else None

    def pytest_collection_modifyitems(self, items: "list[Item]") -> None:
        if self.exceptions:
            items[:] = self.exceptions.others(items, [self.identify(item.nodeid) for item in items])
        if self.selection:
            # A file that is both named and added can be collected twice.
            items[:] = {
                item.nodeid: item for item in items if self.selection.has(**self.identify(item.nodeid))
            }.values()

    def pytest_collection_finish(self, session: "Session") -> None:
        if not self.config.option.collectonly:
            self.pytest_xdist_node_collection_finished([item.nodeid for item in session.items])

    @pytest_hook(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: "list[str]") -> None:
        for nodeid in ids:
            self.log.write(status="planned", **self.identify(nodeid))

    def pytest_sessionfinish(self, session: "Session") -> None:
        if session.testsfailed > self.failures:  # This is how pytest-cov reports a missed floor.
            self.log.write(status="fails-beside")
        no_tests = 5
        if (self.selection or self.exceptions) and session.exitstatus == no_tests:
            session.exitstatus = 0

    def identify(self, nodeid: str) -> "Fields":
        path, _, name = nodeid.partition("::")
        config: Any = self.config  # Before 6.1, pytest has only rootdir.
        root = getattr(config, "rootpath", None) or config.rootdir
        function = name.partition("[")[0]
        return dict(file=os.path.join(str(root), path), name=name, function=function if function != name else "")

    @pytest_hook(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> "HookWrapper":
        failure = (yield).excinfo
        if failure and failure[0].__name__ == "ConftestImportFailure":
            self.log.write(file=os.path.dirname(str(failure[1].path)) + "/", status="unbuilt", output=str(failure[1]))

    def pytest_collectreport(self, report: "CollectReport") -> None:
        self.failures += report.failed
        if report.failed:
            path = self.identify(report.nodeid)["file"]
            self.log.write(
                file=path + "/" if os.path.isdir(path) else path, status="unbuilt", output=report.longreprtext
            )

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid not in self.running:
            self.log.write(status="started", **self.identify(nodeid))
        self.running[nodeid] = []

    def pytest_runtest_logreport(self, report: "TestReport") -> None:
        self.failures += report.failed
        if hasattr(report, "context") and hasattr(report, "_sub_test_description"):
            test = self.identify(report.nodeid)
            test.update(
                name=test["name"] + " " + report._sub_test_description(), function=test["function"] or test["name"]
            )
            self.finish(test, [report])
            return
        self.running.setdefault(report.nodeid, []).append(report)
        if is_rerun(report):
            self.retried.add(report.nodeid)
        # pytest-xdist reports a worker's crash in a phase that it calls "???".
        if report.when in ("teardown", "???") and not any(map(is_rerun, self.running[report.nodeid])):
            test = dict(self.identify(report.nodeid), retried=report.nodeid in self.retried)
            self.finish(test, self.running.pop(report.nodeid))

    def finish(self, test: "Fields", reports: "list[TestReport]") -> None:
        failed = [r for r in reports if r.failed]
        if failed:
            printed = ["%s:\n%s" % section for section in failed[-1].sections]
            self.log.write(status="failed", output="\n".join([r.longreprtext for r in failed] + printed), **test)
        else:
            ran = any(r.when == "call" and r.passed for r in reports) and not any(r.skipped for r in reports)
            self.log.write(status="passed" if ran else "skipped", **test)


def hook_pytest(module: "Any") -> None:
    get_config = module.get_config
    if "collection_path" not in sys.modules["_pytest.hookspec"].pytest_ignore_collect.__code__.co_varnames:
        del PytestPlugin.pytest_ignore_collect  # pytest 6 would refuse it, and only collects more without it.

    def get_watched_config(*args: object, **options: object) -> "Config":
        config: Config = get_config(*args, **options)
        log = "--version" not in sys.argv and Log.begin("pytest")
        if log:
            config.add_cleanup(log.end)
            config.pluginmanager.register(PytestPlugin(config, log), "triad-tests")
        return config

    module.get_config = get_watched_config


class UnittestListener:
    """Listens to the calls that one run makes on its result object."""

    STATUSES = dict(
        addSuccess="passed",
        addFailure="failed",
        addError="failed",
        addUnexpectedSuccess="failed",
        addSkip="skipped",
        addExpectedFailure="skipped",
    )

    def __init__(self, log: Log, result: "Any") -> None:
        self.log, self.result = log, result
        self.test: TestCase | None = None
        # These hold a status and its output: the test's own, and those of its subtests.
        self.own: list[tuple[str, str]] = []
        self.parts: list[tuple[str, str]] = []
        for method in list(self.STATUSES) + ["startTest", "stopTest", "addSubTest"]:
            if hasattr(result, method):
                setattr(result, method, self.listening(method, getattr(result, method)))

    def listening(self, method: str, original: "Callable[..., object]") -> "Callable[..., object]":
        def call(test: "TestCase", *args: object, **options: object) -> object:
            answer = original(test, *args, **options)
            try:
                self.hear(method, test, *args)
            except Exception:  # A test of an unusual class must not stop the run.
                pass
            return answer

        return call

    def hear(self, method: str, test: "TestCase", *args: "Any") -> None:
        if is_unimported(test):
            if method == "addError":
                log_unimported(self.log, str(args[0][1]))
        elif method == "startTest":
            self.test, self.own, self.parts = test, [], []
            self.log.write(status="started", **identify(test))
        elif method == "stopTest":
            self.stop(test)
        elif method == "addSubTest":
            self.add(args[0], "failed" if args[1] else "passed", args[1])
        else:
            self.add(test, self.STATUSES[method], args[0] if args else None)

    def add(self, test: "Any", status: str, error: object) -> None:
        output = self.result._exc_info_to_string(error, test) if status == "failed" and error else ""
        if test is self.test:
            self.own.append((status, output))
        elif hasattr(test, "test_case"):
            self.parts.append((status, ""))
            parent = identify(test.test_case)
            self.log.write(
                file=parent["file"],
                name=parent["name"] + " " + test._subDescription(),
                function=parent["name"],
                status=status,
                output=output,
            )
        elif status == "failed":  # A class or module could not be set up.
            log_unimported(self.log, output)

    def stop(self, test: "TestCase") -> None:
        statuses = [status for status, _ in self.own + self.parts]
        if not statuses:
            return
        skipped = "passed" not in statuses or any(status == "skipped" for status, _ in self.own)
        status = "failed" if "failed" in statuses else "skipped" if skipped else "passed"
        self.log.write(status=status, output="\n".join(output for _, output in self.own), **identify(test))


def identify(test: "TestCase") -> "Fields":
    module = type(test).__module__
    if module.partition(".")[0] in ("unittest", "doctest"):
        return dict(file="", name=test.id())
    file = getattr(sys.modules.get(module), "__file__", None)
    return dict(file=os.path.abspath(file) if file else "", name=test.id().replace(module + ".", "", 1))


def cases_of(suite: "Iterable[Any]") -> "Iterator[TestCase]":
    for test in suite:
        if hasattr(test, "id"):
            yield test
        elif hasattr(test, "__iter__"):
            yield from cases_of(test)


def is_unimported(test: "TestCase") -> bool:
    return type(test).__name__ == "_FailedTest"


def load_file(path: str) -> "TestSuite":
    """Imports a test file under its package's name, as discovery would."""
    import unittest

    top, name = os.path.split(path[: -len(".py")])
    while os.path.exists(os.path.join(top, "__init__.py")) and top != os.getcwd():
        top, package = os.path.split(top)
        name = package + "." + name
    if top not in sys.path:
        sys.path.append(top)
    try:
        __import__(name)
    except Exception:
        failed: TestSuite = vars(unittest.loader)["_make_failed_import_test"](name, unittest.TestSuite)[0]
        return failed
    return unittest.TestLoader().loadTestsFromModule(sys.modules[name])


def narrow(suite: "TestSuite", selection: Selection) -> "TestSuite":
    import unittest

    added = selection.added(os.getcwd())
    modules = {os.path.basename(t["file"]) for t in selection.targets if t["file"] not in added}

    def is_kept(test: "TestCase") -> bool:
        if is_unimported(test):
            return test.id().rpartition(".")[2] + ".py" in modules
        return selection.has(**identify(test)) and identify(test)["file"] not in added

    return unittest.TestSuite(list(filter(is_kept, cases_of(suite))) + [load_file(path) for path in added])


def hook_django(module: "Any") -> None:
    """Selects before Django looks at the suite to see which databases it must set up."""
    build = module.DiscoverRunner.build_suite

    def build_selected(self: "Any", *args: object, **options: object) -> "TestSuite":
        selection = Selection.read()
        # Without tblib, the first failure in a parallel run ends it with no result.
        if selection or getattr(module, "tblib", None) is None:
            self.parallel = 1
        suite: TestSuite = build(self, *args, **options)
        return narrow(suite, selection) if selection else suite

    module.DiscoverRunner.build_suite = build_selected


def log_unimported(log: Log, trace: str) -> None:
    """Logs the first file of a traceback that is not the runner's. A missing test file leaves none."""
    import re

    files = [path for path in re.findall(r'File "([^"<]+)"', trace) if os.sep + "unittest" + os.sep not in path]
    if files:
        log.write(file=os.path.abspath(files[0]), status="unbuilt", output=trace)


def refuse_absent(log: Log, name: str) -> None:
    """Logs a dotted name whose module has been loaded, and lacks the rest."""
    module = name
    names: list[str] = []
    while module and module not in sys.modules:
        module, _, last = module.rpartition(".")
        names.insert(0, last)
    found = sys.modules.get(module)
    file = getattr(found, "__file__", None)
    if not file or hasattr(found, "__path__"):  # What a package lacks may be a module that failed to import.
        return
    for part in names:
        found = getattr(found, part, None)
    if found is None:
        log.refuse("not found: " + name, may_define(file, names))


def hook_unittest(unittest: "Any") -> None:
    load, run = unittest.TestProgram.parseArgs, unittest.TextTestRunner.run

    def watched_load(self: "Any", argv: "list[str]") -> None:
        # Loading imports the code under test, which may end the process, so the start is logged first.
        log = Log.begin("unittest")
        try:
            load(self, argv)
            if log:
                for name in getattr(self, "testNames", None) or []:
                    refuse_absent(log, name)
        except Exception:
            if log:
                import traceback

                log_unimported(log, traceback.format_exc())
            raise
        finally:
            if log:
                log.end()

    def watched_run(self: "Any", test: "TestSuite") -> object:
        log = Log.begin("unittest")
        if not log:
            return run(self, test)
        make = self._makeResult
        self._makeResult = lambda: UnittestListener(log, make()).result
        try:
            selection, exceptions = Selection.read(), Selection.read("exceptions.json")
            if selection or exceptions:
                log.write(status="selected")
            if selection:
                test, self.failfast = narrow(test, selection), False
            if exceptions:
                test = unittest.TestSuite(case for case in cases_of([test]) if not exceptions.has(**identify(case)))
            planned = [identify(case) for case in cases_of([test]) if not is_unimported(case)]
            result = run(self, test)
            # A class that skips itself in its set-up also leaves tests unstarted, so only a stop counts.
            for case in planned if result.shouldStop else []:
                log.write(status="planned", **case)
            if selection or exceptions:
                result.testsRun = result.testsRun or 1  # Python fails a run that has no tests.
            return result
        finally:
            self._makeResult = make
            log.end()

    unittest.TestProgram.parseArgs, unittest.TextTestRunner.run = watched_load, watched_run


def watch_script(path: str) -> None:
    """Covers `python test_x.py`, which can fail or exit before it reaches unittest.main()."""
    import atexit

    with open(path, "rb") as source:
        log = b"unittest.main(" in source.read() and Log.begin("unittest")
    if not log:
        return
    log.end()
    log.write(status="loading", file=path)

    def log_crash() -> None:
        import traceback

        log.write(status="loaded")
        if isinstance(getattr(sys, "last_value", None), Exception):
            output = "".join(traceback.format_exception(sys.last_type, sys.last_value, sys.last_traceback))
            log.write(file=path, status="unbuilt", output=output)

    atexit.register(log_crash)


class AfterImport:
    """A finder that runs a hook on a module once the usual finders have loaded it."""

    hooks = {"_pytest.config": hook_pytest, "unittest": hook_unittest, "django.test.runner": hook_django}

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in self.hooks:
            return None
        others = (f.find_spec(name, path, target) for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next((found for found in others if found), None)
        loader: Any = spec and spec.loader
        if type(loader).__name__ == "SourceFileLoader":
            execute = loader.exec_module

            def execute_and_hook(module: "ModuleType") -> None:
                execute(module)
                try:
                    self.hooks[name](module)
                except AttributeError:  # This version of the runner is not known.
                    pass

            loader.exec_module = execute_and_hook
        return spec


sys.meta_path.insert(0, AfterImport())
script = getattr(sys, "argv", [""])[0]
if script.endswith(".py") and os.path.isfile(script):
    watch_script(os.path.abspath(script))
