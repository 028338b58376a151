// Prints the signature that GitHub's own library makes of standard input.
import { text } from "node:stream/consumers";
import { sign } from "@octokit/webhooks-methods";

process.stdout.write(await sign(process.env.WEBHOOK_SECRET, await text(process.stdin)));
