// An OAuth2 server with one client, and an endpoint at /hook that takes only its live tokens.
// Usage: node server.js PORT
import { createServer } from "node:http";
import Provider from "oidc-provider";

const port = Number(process.argv[2]);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{
    client_id: "pombo:1",
    client_secret: "open sesame+/%&=",
    grant_types: ["client_credentials"],
    scope: "hooks:write hooks:read",
    redirect_uris: [],
    response_types: [],
  }],
  scopes: ["hooks:write", "hooks:read", "admin"],
  features: { clientCredentials: { enabled: true }, devInteractions: { enabled: false } },
  ttl: { ClientCredentials: 600 },
});
const oauth2 = provider.callback();

let issued = 0;
provider.on("grant.success", () => issued++);

createServer(async (request, response) => {
  if (!request.url.startsWith("/hook")) return oauth2(request, response);
  const token = await provider.ClientCredentials.find(request.headers.authorization?.replace("Bearer ", ""));
  if (request.url.endsWith("?revoke")) await token?.destroy();
  response.writeHead(token ? 200 : 401).end(`token ${issued} for ${token?.scope}`);
}).listen(port, "127.0.0.1");
