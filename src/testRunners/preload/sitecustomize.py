"""Python loads this into every process of a check. In pytest and unittest it records each result, and changes no output."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
SCRATCH = os.path.dirname(HERE)
LONGEST_MESSAGE = 2000
is_running = False


class Report:
    """It is empty from a runner's start until its end."""

    def __init__(self):
        import json
        import time

        global is_running
        is_running = True
        self.path = os.path.join(SCRATCH, "%d-%d.report" % (os.getpid(), time.time() * 1e6))
        self.results = {}
        open(self.path, "w").close()
        # A runner that a test starts runs none of the project's tests.
        rest = [path for path in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if path not in (HERE, "")]
        if rest:
            os.environ["PYTHONPATH"] = os.pathsep.join(rest)
        self.others = None
        if os.path.exists(os.path.join(SCRATCH, "selection.json")):
            with open(os.path.join(SCRATCH, "selection.json"), encoding="utf-8") as file:
                self.others = set(json.load(file)["others"])

    def leaves_out(self, path):
        return self.others is not None and os.path.realpath(str(path)) in self.others

    def add(self, key, file, names, outcome, message=None):
        if self.results.get(key, {}).get("outcome") != "failed":
            result = {"file": os.path.realpath(file), "suite": names[:-1], "title": names[-1], "outcome": outcome}
            self.results[key] = dict(result, message=message[-LONGEST_MESSAGE:]) if message else result

    def end(self):
        import json

        global is_running
        is_running = False
        with open(self.path, "w") as file:
            json.dump(list(self.results.values()), file)


def follow_pytest(module):
    get_config = module.get_config

    class Listener:
        def pytest_configure(self, config):
            self.root = str(getattr(config, "rootpath", None) or config.rootdir)
            self.report = Report()
            if self.report.others is not None:
                config.option.continue_on_collection_errors = True
                config.option.maxfail = 0
                config.option.ignore = list(config.option.ignore or []) + list(self.report.others)

        def pytest_runtest_logreport(self, report):
            if (report.when == "call" or not report.passed) and report.outcome != "rerun":
                self.add(report, "skipped" if hasattr(report, "wasxfail") else report.outcome)

        def pytest_collectreport(self, report):
            if report.failed:
                self.add(report, "failed")

        def add(self, report, outcome):
            name, bracket, row = report.nodeid.partition("[")
            file, *names = name.split("::")
            names = names[:-1] + [names[-1] + bracket + row] if names else [""]
            crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", None)
            message = (crash or str(report.longrepr)) if outcome == "failed" else None
            self.report.add(report.nodeid, os.path.join(self.root, file), names, outcome, message)

        def pytest_unconfigure(self):
            if hasattr(self, "report"):
                self.report.end()

    def with_listener(*args, **options):
        config = get_config(*args, **options)
        if not is_running:
            config.pluginmanager.register(Listener())
        return config

    module.get_config = with_listener


def follow_unittest(module):
    run = module.TextTestRunner.run

    def file_of(name):
        return getattr(sys.modules.get(name), "__file__", None) or name.replace(".", os.sep) + ".py"

    def tests_in(suite):
        return [test for each in suite for test in tests_in(each)] if hasattr(suite, "__iter__") else [suite]

    def listening(runner, suite):
        if is_running:
            return run(runner, suite)
        report = Report()
        tests = [test for test in tests_in(suite) if not report.leaves_out(file_of(type(test).__module__))]
        result = run(runner, suite if report.others is None else sys.modules["unittest"].TestSuite(tests))

        def add(test, outcome, message=None):
            test = test.test_case if type(test).__name__ == "_SubTest" else test
            kind, name = type(test), getattr(test, "_testMethodName", "")
            if kind.__name__ == "_FailedTest":
                report.add(name, file_of(name), [""], outcome, message)
            elif name:
                report.add(test.id(), file_of(kind.__module__), [kind.__name__, name], outcome, message)

        # After a failed set-up or with --failfast, nothing says which of the others ran.
        for test in tests[: result.testsRun]:
            add(test, "passed")
        for test, _ in result.skipped + result.expectedFailures:
            add(test, "skipped")
        for test, message in result.failures + result.errors:
            add(test, "failed", message)
        report.end()
        return result

    module.TextTestRunner.run = listening


FOLLOWERS = {"_pytest.config": follow_pytest, "unittest.runner": follow_unittest}


class AfterImport:
    @staticmethod
    def find_spec(name, path=None, target=None):
        follow = FOLLOWERS.pop(name, None)
        if follow is None:
            return None
        import importlib.util

        spec = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            if module.__name__ == name:
                follow(module)

        spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, AfterImport)
# The report that Ralph asks pytest for is needed only where a command keeps this script from loading.
if SCRATCH.replace("\\", "/") in os.environ.get("PYTEST_ADDOPTS", ""):
    own = os.environ.pop("PYTEST_ADDOPTS").partition('--junitxml="' + SCRATCH.replace("\\", "/"))[0].strip()
    if own:
        os.environ["PYTEST_ADDOPTS"] = own

# Python loads only one module of this name, and the system may have its own.
sys.path[:] = [path for path in sys.path if path != HERE]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize  # noqa: F401
except ImportError:
    sys.modules["sitecustomize"] = this
sys.modules["_ralph_listener"] = this
