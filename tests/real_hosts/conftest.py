"""These tests run real hosts against a mock model. `make test-host` installs the hosts, and cuts the network off."""

import fcntl
import socket
import struct

import pytest
from mock_model import MockModel

SET_FLAGS, UP_AND_RUNNING = 0x8914, 0x49


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit("Run these with `make test-host`, which gives the hosts no network.")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_FLAGS, struct.pack("16sH22x", b"lo", UP_AND_RUNNING))


@pytest.fixture(scope="module")
def model():
    model = MockModel()
    yield model
    model.shutdown()
    model.server_close()
