"""Streamlit's private names work today, and the app still works if they move."""

import re
import runpy
import sys
from types import SimpleNamespace

from streamlit.runtime import scriptrunner
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFileRec

from tests.support import ROOT
from tokviz.ui.shell import streamlit_compat

INTERNALS = re.compile(r"streamlit\.(runtime|web|proto)|data-testid|data-test-|data-stale|st-key-")


def test_no_other_source_file_uses_streamlits_internals():
    files = [ROOT / "app.py", *(ROOT / "pages").rglob("*"), *(ROOT / "tokviz").rglob("*")]
    sources = [path for path in files if path.suffix in (".py", ".js", ".css", ".html")]
    users = {path.name for path in sources if INTERNALS.search(path.read_text(encoding="utf-8"))}
    assert users == {"streamlit_compat.py", "streamlit_compat.css"}


def uploaded(monkeypatch):
    files = MemoryUploadedFileManager("/upload")
    files.add_file("session", UploadedFileRec("id", "a.json", "text/plain", b"{}"))
    context = SimpleNamespace(uploaded_file_mgr=files, session_id="session")
    assert {"uploaded_file_mgr", "session_id"} <= set(scriptrunner.ScriptRunContext.__annotations__)
    monkeypatch.setattr(scriptrunner, "get_script_run_ctx", lambda: context)
    return files


def test_an_upload_is_freed(monkeypatch):
    files = uploaded(monkeypatch)
    streamlit_compat.free_upload("id")
    assert files.get_files("session", ["id"]) == []


def test_an_upload_stays_if_the_file_manager_has_moved(monkeypatch):
    files = uploaded(monkeypatch)
    monkeypatch.setitem(sys.modules, "streamlit.runtime.memory_uploaded_file_manager", None)
    streamlit_compat.free_upload("id")
    assert len(files.get_files("session", ["id"])) == 1


def test_the_streamlit_command_runs_in_this_process(capsys):
    streamlit_compat.run_streamlit(["--version"])
    assert "Streamlit, version" in capsys.readouterr().out


def test_the_streamlit_command_runs_as_a_module_if_its_function_has_moved(monkeypatch):
    calls = []
    monkeypatch.setitem(sys.modules, "streamlit.web.cli", None)
    monkeypatch.setattr(sys, "argv", ["tokviz", "gpt2"])
    monkeypatch.setattr(runpy, "run_module", lambda name, run_name: calls.append((name, sys.argv[1:])))
    streamlit_compat.run_streamlit(["run", "app.py"])
    assert calls == [("streamlit", ["run", "app.py"])]
