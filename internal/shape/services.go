package shape

import (
	"regexp"
	"strings"
)

type object = map[string]any

// breaker is a zero-width space. It breaks up markup for which a service has no escape.
const breaker = "\u200b"

// Slack asks for messages of 4,000 characters at most. Its mentions and links are all in angle brackets.
var escapeSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func slackBody(m message) []byte {
	return marshal(object{
		"text":   compose(escapeSlack(m.title), m.text, escapeSlack(m.footer), longestMessage, escapeSlack),
		"mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	})
}

const (
	discordCharacters = 2000
	suppressEmbeds    = 1 << 2
	discordMarkup     = "\\*_~`|[]<>"
)

// discordToken finds what Discord would read as markup.
var discordToken = regexp.MustCompile(`(?m)` + strings.Join([]string{
	`(?:https?|steam)://[^\s<>\[\]\\*|\x60]*[<>\[\]\\*|\x60]?`, // a bare address, where a backslash would become part of the link
	`@(?:everyone|here)`,
	`^[ \t]*(?:[#+-]|\d+\.\s)`, // a heading, small print or a list
	`[\\*_~\x60|\[\]<>]`,
}, "|"))

func escapeDiscord(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range discordToken.FindAllStringIndex(text, -1) {
		token := text[at[0]:at[1]]
		last := len(token) - 1
		switch {
		case strings.Contains(token, "://"):
			if strings.ContainsAny(token[last:], "<>[]\\*|`") { // the space ends the link, so that the backslash counts
				token = token[:last] + ` \` + token[last:]
			}
		case token[0] == '@':
			token = "@" + breaker + token[1:]
		case token == "_" && at[0] > 0 && at[1] < len(text) && isAlphanumeric(text[at[0]-1]) && isAlphanumeric(text[at[1]]): // inside a word it is no markup
		default:
			mark := strings.IndexAny(token, discordMarkup+"#+-.")
			token = token[:mark] + `\` + token[mark:]
		}
		out.WriteString(text[done:at[0]] + token)
		done = at[1]
	}
	return out.String() + text[done:]
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func discordBody(m message) []byte {
	title, footer := escapeDiscord(m.title), escapeDiscord(m.footer)
	if footer != "" {
		title, footer = "**"+title+"**", "-# "+footer
	}
	return marshal(object{
		"content":          compose(title, m.text, footer, discordCharacters, escapeDiscord),
		"allowed_mentions": object{"parse": []string{}},
		"flags":            suppressEmbeds,
	})
}

// With this many lines and longestMessage characters, a card stays within Teams' 28 KB.
const teamsLines = 50

// A TextRun shows Markdown as it is, but it does expand {{DATE(…)}}. Links and
// mentions are broken up as well, in case a workflow copies the text elsewhere.
var escapeTeams = strings.NewReplacer("{{", "{"+breaker+"{"+breaker, "](", "]"+breaker+"(", "<at", "<"+breaker+"at").Replace

// teamsBody is what the trigger "When a Teams webhook request is received" takes.
func teamsBody(m message) []byte {
	var blocks []object
	add := func(spacing string, run object) {
		run["type"] = "TextRun"
		blocks = append(blocks, object{"type": "RichTextBlock", "spacing": spacing, "inlines": []object{run}})
	}
	if m.title != "" {
		add("None", object{"text": escapeTeams(m.title), "weight": "Bolder", "size": "Medium"})
	}
	// Each line is a block, since clients differ on a line break inside one.
	spacing := "Small"
	for i, line := range strings.SplitN(fit(m.text, longestMessage, escapeTeams), "\n", teamsLines) {
		if i == teamsLines-1 {
			line = strings.ReplaceAll(line, "\n", " ")
		}
		if strings.TrimSpace(line) == "" {
			spacing = "Default"
			continue
		}
		add(spacing, object{"text": line})
		spacing = "None"
	}
	if m.footer != "" {
		add("Small", object{"text": escapeTeams(m.footer), "isSubtle": true, "size": "Small"})
	}
	return marshal(object{"type": "message", "attachments": []object{{
		"contentType": "application/vnd.microsoft.card.adaptive",
		"contentUrl":  nil,
		"content": object{
			"$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
			"type":    "AdaptiveCard", "version": "1.2", "body": blocks,
		},
	}}})
}
