"""Serves the manual's receiver on PostgreSQL."""

from flask import Flask
from once import receiver

import pombo.flask

app = Flask(__name__)
app.add_url_rule("/webhooks", "webhooks", pombo.flask.view(receiver))
