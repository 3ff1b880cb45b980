"""A PostgreSQL server of the tests' own, from Debian's package, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def postgres():
    """Gives the connection string. The server will not run as root, so root runs it as nobody."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    search = os.pathsep.join([*map(str, programs[::-1]), os.environ["PATH"]])
    assert shutil.which("initdb", path=search), "install PostgreSQL: apt-get install postgresql"
    user, password = "nobody" if os.geteuid() == 0 else None, secrets.token_hex()

    def call(program, *arguments):
        command = [shutil.which(program, path=search), *map(str, arguments)]
        subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    with TemporaryDirectory() as folder, socket.socket() as probe:
        data, secret = Path(folder, "data"), Path(folder, "password")
        secret.write_text(password)
        for path in (folder, secret) if user else ():
            shutil.chown(path, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        access = ["-U", "tester", "-A", "password", f"--pwfile={secret}"]
        call("initdb", data, *access, "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -F"
        call("pg_ctl", "start", "-w", "-D", data, "-l", Path(folder, "log"), "-o", options)
        try:
            yield f"postgresql://tester:{password}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "-D", data, "-m", "immediate")
