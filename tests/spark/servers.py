"""Spark's own servers, from the PySpark package, on loopback."""

import os
import signal
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from tests.servers.process import HOST, Process, free_ports, is_listening

# These JVMs live for seconds and share two cores.
SMALL_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.driver.bindAddress": HOST,
    "spark.driver.host": HOST,
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": 2,
    "spark.executor.memory": "600m",
    "spark.driver.extraJavaOptions": SMALL_JVM,
    "spark.executor.extraJavaOptions": SMALL_JVM,
    "spark.locality.wait": 0,
}


def spark_home():
    return Path(find_spec("pyspark").origin).parent


def outside_spark():
    """The environment without Spark's variables, some of which a Connect session leaves behind."""
    return {name: value for name, value in os.environ.items() if "SPARK" not in name}


def configured(folder, **more):
    """The environment of a Spark whose own configuration is in `folder`."""
    settings = SETTINGS | {"spark.local.dir": folder} | more
    (folder / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    return outside_spark() | {
        "SPARK_HOME": str(spark_home()),
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_DAEMON_MEMORY": "1g",
        "SPARK_DAEMON_JAVA_OPTS": f"{SMALL_JVM} -Dspark.master.rest.enabled=false",
        "PYSPARK_PYTHON": sys.executable,
    }


def _server(folder, name, environment, program, *arguments):
    command = [spark_home() / "bin" / program, *arguments]
    return Process(command, folder / f"{name}.log", signal.SIGTERM, env=environment)


@contextmanager
def running_connect(folder):
    (port,) = free_ports(1)
    settings = {"spark.connect.grpc.binding.address": HOST, "spark.connect.grpc.binding.port": port}
    settings["spark.driver.maxResultSize"] = "16m"
    arguments = "--master", "local[2]", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"
    with _server(folder, "connect", configured(folder, **settings), "spark-submit", *arguments) as server:
        server.wait_until(lambda: is_listening(port))
        yield f"sc://{HOST}:{port}"


@dataclass
class Cluster:
    url: str
    environment: dict

    def executors(self):
        """The processes that this cluster's workers have started."""
        import psutil

        def children(process, word):
            # The launcher's shell leaves a zombie, which has no command line.
            return [
                each for each in process.children() if word in (each.as_dict(["cmdline"])["cmdline"] or ())
            ]

        workers = children(psutil.Process(), self.url)
        return [executor for worker in workers for executor in children(worker, "--executor-id")]


@contextmanager
def running_cluster(folder):
    """A standalone master and two workers of one core."""
    port, *pages = free_ports(4)
    url, environment = f"spark://{HOST}:{port}", configured(folder)

    def daemon(name, kind, *arguments):
        options = "--host", HOST, "--webui-port", pages.pop(), *arguments
        return _server(folder, name, environment, "spark-class", f"org.apache.spark.deploy.{kind}", *options)

    with ExitStack() as stack:
        master = stack.enter_context(daemon("master", "master.Master", "--port", port))
        master.wait_until(lambda: is_listening(port))
        for name in ("first", "second"):
            size = "--cores", 1, "--memory", "1g"
            stack.enter_context(daemon(name, "worker.Worker", *size, "--work-dir", folder / name, url))
        master.wait_until(lambda: (folder / "master.log").read_text().count("Registering worker") >= 2)
        yield Cluster(url, environment)
