"""librdkafka's own mock cluster: three brokers on loopback that evict dead members, move leaders and fail to order."""

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_void_p

import pytest
from confluent_kafka import cimpl

from covertrace.streams.settings import Settings
from covertrace.streams.topics import LAYOUTS, Topic
from tests.streams.fixtures import new_prefix

PRODUCE, LIST_OFFSETS, OFFSET_COMMIT, OFFSET_FETCH, JOIN_GROUP, HEARTBEAT = 0, 2, 8, 9, 11, 12
BROKERS = (1, 2, 3)

_LIBRARY = ctypes.CDLL(cimpl.__file__)
_LIBRARY.rd_kafka_conf_new.restype = _LIBRARY.rd_kafka_new.restype = c_void_p
_LIBRARY.rd_kafka_mock_cluster_new.restype = c_void_p
_LIBRARY.rd_kafka_mock_cluster_bootstraps.restype = c_char_p


class MockCluster:
    def __enter__(self):
        config, problem = c_void_p(_LIBRARY.rd_kafka_conf_new()), ctypes.create_string_buffer(256)
        _LIBRARY.rd_kafka_conf_set(config, b"log_level", b"3", problem, c_size_t(256))
        self._owner = c_void_p(_LIBRARY.rd_kafka_new(0, config, problem, c_size_t(256)))
        self._cluster = c_void_p(_LIBRARY.rd_kafka_mock_cluster_new(self._owner, len(BROKERS)))
        self.address = self.call("cluster_bootstraps").decode()
        self.call("group_initial_rebalance_delay_ms", 0)
        return self

    def __exit__(self, *_):
        self.call("cluster_destroy")
        _LIBRARY.rd_kafka_destroy(self._owner)

    def call(self, name, *arguments):
        """Call rd_kafka_mock_NAME on this cluster."""
        encoded = [each.encode() if isinstance(each, str) else each for each in arguments]
        return getattr(_LIBRARY, f"rd_kafka_mock_{name}")(self._cluster, *encoded)

    def refuse(self, api, *codes):
        """Answer the next requests of one kind with these errors."""
        self.call("push_request_errors_array", api, c_size_t(len(codes)), (c_int * len(codes))(*codes))

    def settings(self, **changes):
        """Settings whose topics exist and are empty. The mock does not take the request that creates topics."""
        prefix = new_prefix()
        for topic in Topic:
            self.call("topic_create", prefix + topic, 1 if LAYOUTS[topic].compacted else 4, len(BROKERS))
        return Settings(bootstrap_servers=self.address, topic_prefix=prefix, metrics_port=0, **changes)


@pytest.fixture
def mock_cluster():
    with MockCluster() as cluster:
        yield cluster
