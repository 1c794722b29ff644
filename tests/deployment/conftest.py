import os
import shutil
import signal
import socket
from unittest import mock

import boto3
import pytest

from support.hosts import Network
from support.needs import require
from support.service import Process, eventually

S3_PORT, BUCKET = 8333, "pictures"


def is_listening(address, port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((address, port)) == 0


@pytest.fixture(scope="session")
def network():
    require(os.geteuid() == 0 and shutil.which("ip"), "network namespaces need root and iproute2")
    with Network() as made:
        yield made


@pytest.fixture(scope="session")
def s3(network, tmp_path_factory):
    """The environment that leads to a real S3 server on the hub, with a bucket `pictures`."""
    require(shutil.which("weed"), "seaweedfs is not on PATH")
    home, address = tmp_path_factory.mktemp("s3"), network.address("hub")
    env = {
        "AWS_ENDPOINT_URL": f"http://{address}:{S3_PORT}",
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": "a-secret-for-tests",
        "AWS_DEFAULT_REGION": "us-east-1",
        # No other source of credentials or addresses is asked.
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": address,
    }
    options = f"""-ip={address} -master.peers=none -master.telemetry=false
        -master.volumeSizeLimitMB=64 -volume.max=20 -s3 -s3.port={S3_PORT}""".split()
    program = [*network.on("hub"), "weed", "server", f"-dir={home}"]
    weed = Process(*options, log=home / "log", env=env, program=program)
    try:
        eventually(lambda: is_listening(address, S3_PORT) or weed.process.poll() is not None)
        assert weed.process.poll() is None, weed.output()
        with mock.patch.dict(os.environ, env):
            boto3.Session().client("s3").create_bucket(Bucket=BUCKET)
        yield env
    finally:
        weed.stop(signal.SIGKILL)
