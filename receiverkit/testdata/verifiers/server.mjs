// Serves the Node.js verifier of docs/receiving.md, which the test saves beside this file.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { verify } from "./verify.mjs";

createServer(async (request, response) => {
  const body = await buffer(request);
  if (verify(process.env.WEBHOOK_SECRET, request.headers["x-signature"], body)) {
    console.log("verified", JSON.parse(body).id);
  } else {
    response.statusCode = 401;
  }
  response.end();
}).listen(process.env.PORT, "127.0.0.1");
