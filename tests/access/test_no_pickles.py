import pickle
import re

import pytest
from kombu.exceptions import ContentDisallowed
from kombu.serialization import dumps, loads, prepare_accept_content

from patchseek.broker import celery_app
from support.needs import REPOSITORY

UNPICKLING = re.compile(
    r"^\s*(import|from) (pickle|marshal|shelve|dill|cloudpickle|joblib)\b|allow_pickle=True", re.M
)


def test_no_source_file_unpickles():
    folders = (REPOSITORY / name for name in ("shared", "services", "plugins"))
    sources = [file for folder in folders for file in folder.rglob("*.py")]
    assert len(sources) > 100
    assert [file for file in sources if UNPICKLING.search(file.read_text())] == []


def test_workers_refuse_a_pickled_message(tmp_path):
    accepted = celery_app(f"unix://{tmp_path}/unused.sock").conf.accept_content
    kind, encoding, body = dumps({"a": 1}, "pickle")
    with pytest.raises(ContentDisallowed):
        loads(body, kind, encoding, accept=prepare_accept_content(accepted))


def test_a_pickle_is_no_concept(service):
    reply = service.http.post("/concepts/upload", files={"file": pickle.dumps({"format": 1})})
    assert "not a Patchseek concept" in reply.json()["message"]
