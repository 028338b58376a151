apiVersion: v2
name: pombo
description: An outbound webhook service, as several nodes on your PostgreSQL and Redis
type: application
version: 0.1.0
