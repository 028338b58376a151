// Serves the POST that a module exports, as a framework built on the fetch API would.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

const { POST } = await import(process.argv[2]);

createServer(async (request, response) => {
  const answer = await POST(new Request("http://localhost/", { method: request.method, headers: request.headers, body: await buffer(request) }));
  response.writeHead(answer.status).end(await answer.text());
}).listen(process.env.PORT, "127.0.0.1");
