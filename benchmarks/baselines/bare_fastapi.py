"""The least that a durable webhook receiver can do: verify each delivery, and commit it."""

import hashlib
import hmac
import os
import sqlite3
import sys

import psycopg
import uvicorn
from fastapi import FastAPI, Request, Response

SECRET = os.environ["TRIAGEBOX_WEBHOOK_SECRET"].encode()

app = FastAPI()
if (url := os.environ["TRIAGEBOX_DATABASE_URL"]).startswith("sqlite"):
    database = sqlite3.connect(f"{os.environ['TRIAGEBOX_DATA_DIR']}/bare.db", isolation_level=None)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    INSERT = "INSERT INTO deliveries VALUES (?, ?)"
else:
    database = psycopg.connect(url, autocommit=True)
    INSERT = "INSERT INTO deliveries VALUES (%s, %s)"
database.execute("CREATE TABLE deliveries (guid TEXT UNIQUE, body BYTEA)")


@app.post("/webhooks/github")
async def receive(request: Request) -> Response:
    body = await request.body()
    expected = "sha256=" + hmac.new(SECRET, body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, request.headers["x-hub-signature-256"]):
        return Response(status_code=401)
    database.execute(INSERT, (request.headers["x-github-delivery"], body))
    return Response(status_code=202)


uvicorn.run(app, port=int(sys.argv[-1]), log_level="warning")
