"""A command that cannot do what it was asked says why, and ignores no option."""

import pytest


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        ("init --url http://127.0.0.1:9/team/0123456789abcdef --anonymous", 2, "goes with --server"),
        ("init --server http://127.0.0.1:9 --code abc", 2, "goes with the --url"),
        ("conflicts --all --text mine", 2, "goes with --keep"),
        ("stream edit --url http://127.0.0.1:9/team/0123456789abcdef", 2, "Name a setting"),
        ("project set --max-file-bytes 0", 2, "above 0"),
        ("import absent.tar --server http://127.0.0.1:9", 1, "There is no file absent.tar"),
    ],
)
def test_it_is_refused_before_any_request(machine, command, status, complaint):
    assert complaint in machine.run(*command.split(), status=status).stderr


def test_a_damaged_stored_token_is_named(machine, tmp_path):
    url = machine.serve().url
    for path in (tmp_path / "user/syncline/tokens").iterdir():
        path.write_bytes(b"\0\0\0")
    assert "is damaged. Delete" in machine.run("project", "list", "--server", url, status=1).stderr
