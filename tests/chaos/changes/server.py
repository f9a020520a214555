"""The instance's PostgreSQL, which lives and dies with its simulated pod."""

import signal

import psycopg

from chaos.changes.schema import NAMES

# While the server is down, a restore has moved the tables, or a script has locked them.
UNAVAILABLE = (psycopg.OperationalError, psycopg.errors.UndefinedTable, psycopg.errors.InvalidCatalogName)


class DatabaseServer:
    def __init__(self, server):
        self._server, self._session = server, None

    def connect(self, database=NAMES.database):
        """As the superuser, whose sessions no script ends or counts."""
        place = {"host": str(self._server.folder), "port": self._server.port, "dbname": database}
        return psycopg.connect(**place, user="postgres", autocommit=True)

    def rows(self, statement, *values):
        """For the main thread. Raises one of UNAVAILABLE."""
        if not self._session or self._session.closed:
            self._session = self.connect()
            self._session.execute("set lock_timeout = 200")
        cursor = self._session.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []

    def column(self, statement, *values):
        return [value for (value,) in self.rows(statement, *values)]

    def crash(self):
        """Every process ends at once, with no checkpoint, so the next start replays the log."""
        self._server.process.send_signal(signal.SIGQUIT)
        self._server.process.wait()
        self.close()

    def revive(self):
        """Whether it takes connections by now."""
        if self._server.process.poll() is not None:
            self._server.start()
        try:
            self.connect("postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def close(self):
        if self._session:
            self._session.close()
