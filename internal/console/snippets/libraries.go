package snippets

import "strings"

// Library is a call of another project's library that verifies pombo's requests. In Call, body is
// the request's bytes, and headers are as the language's servers give them.
type Library struct {
	Name, Language string
	Import, Call   string
	Note           string // what to know about the call, such as its tolerance
}

const (
	refusesOld      = "Refuses a signature more than 5 minutes old."
	refusesOldOrNew = "Refuses a signature more than 5 minutes from now, either way."
)

func stripeLibraries(header string) []Library {
	return []Library{
		{
			"Stripe", "Go", `import "github.com/stripe/stripe-go/v87/webhook"`,
			`err := webhook.ValidatePayload(body, headers.Get("` + header + `"), secret)`,
			refusesOld + " ConstructEvent fails, since the body is not a Stripe event.",
		},
		{
			"Stripe", "Node.js", `import Stripe from "stripe";`,
			`Stripe.webhooks.constructEvent(body, headers["` + strings.ToLower(header) + `"], secret);`,
			refusesOld,
		},
		{
			"Stripe", "Python", "import stripe",
			`stripe.WebhookSignature.verify_header(body.decode(), headers["` + header + `"], secret, tolerance=300)`,
			"Without tolerance it accepts a signature of any age. construct_event fails in some versions, since the body is not a Stripe event.",
		},
	}
}

var standardLibraries = []Library{
	{
		"Standard Webhooks", "Go", `import standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"`,
		"verifier, err := standardwebhooks.NewWebhook(standardSecret)\nif err == nil {\n\terr = verifier.Verify(body, headers)\n}",
		refusesOldOrNew,
	},
	{"Standard Webhooks", "Node.js", `import { Webhook } from "standardwebhooks";`, "new Webhook(standardSecret).verify(body, headers);", refusesOldOrNew},
}

var svixLibraries = []Library{
	{"Svix", "Node.js", `import { Webhook } from "svix";`, "new Webhook(standardSecret).verify(body, headers);", refusesOldOrNew},
}

var githubLibraries = []Library{
	{
		"Octokit", "Node.js", `import { verify } from "@octokit/webhooks-methods";`,
		`if (!(await verify(secret, body.toString(), headers["x-hub-signature-256"]))) throw new Error("wrong signature");`,
		"No time is signed, so it accepts a signature of any age.",
	},
}
