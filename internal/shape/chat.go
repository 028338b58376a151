package shape

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/pombo/pombo/internal/expr"
)

// The chat services, as a subscription's body setting names them.
const (
	Slack   = "slack"
	Teams   = "teams"
	Discord = "discord"
)

// Chat returns the JSON body that posts a message to one of the chat services, or
// nil for any other name. The message is text, or a summary of the event if that is
// nil. Either way it is cut to the service's limit, and none of it acts as markup.
func Chat(service string, e *expr.Event, text *string) []byte {
	var m message
	if text == nil {
		m = summary(e)
	} else if m.text = strings.TrimSpace(printable(shorten(*text, 2*longestMessage))); m.text == "" {
		m.title = e.Type // the services refuse an empty message
	}
	switch service {
	case Slack:
		return slackBody(m)
	case Teams:
		return teamsBody(m)
	case Discord:
		return discordBody(m)
	default:
		return nil
	}
}

// The hosts and paths of each service's webhooks. Slack's workflow triggers and
// Discord's /slack and /github endpoints take other bodies, so they are left out.
var webhookURLs = map[string]*regexp.Regexp{
	Slack:   regexp.MustCompile(`^hooks\.slack(-gov)?\.com/services/`),
	Discord: regexp.MustCompile(`^((ptb|canary)\.)?discord(app)?\.com/api/(v\d+/)?webhooks/[^/]+/[^/]+/?$`),
	Teams: regexp.MustCompile(`^[^/]+\.(` +
		`logic\.azure\.(com|us)/workflows/[^/]+/triggers/manual/|` +
		`api\.powerplatform\.com/powerautomate/automations/direct/|` +
		`webhook\.office\.com/)`),
}

// ChatServiceOf returns the chat service that a URL is a webhook of, or "".
func ChatServiceOf(u *url.URL) string {
	address := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") + u.Path
	for service, pattern := range webhookURLs {
		if pattern.MatchString(address) {
			return service
		}
	}
	return ""
}
