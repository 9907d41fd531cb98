"""Calling functions in a child process, so that a crash or a hang is a finding."""

import multiprocessing
import os
import traceback
import warnings

PATIENCE = 300  # seconds, after which a child is taken to hang


class Child:
    """Calls functions in another process. A failure of any kind comes back as text."""

    def __init__(self):
        self.process = None

    def __call__(self, function, *arguments):
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.pipe, other = context.Pipe()
            self.process = context.Process(target=_serve, args=(other,), daemon=True)
            self.process.start()
            other.close()
        self.pipe.send((function, arguments))
        try:
            if self.pipe.poll(PATIENCE):
                return self.pipe.recv()
            failure = "hang"
        except (EOFError, ConnectionError):
            self.process.join()
            failure = f"crash with status {self.process.exitcode}"
        self.close()
        return failure

    def close(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.process = None


def _serve(pipe):
    warnings.simplefilter("ignore")
    while True:
        try:
            function, arguments = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(function(*arguments))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            pipe.send(f"{type(error).__name__} at {os.path.basename(place.filename)}:{place.lineno}: {error}")
