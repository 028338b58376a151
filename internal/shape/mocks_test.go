package shape_test

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf16"
)

// A mock reads a body by the rules that its service documents. It returns what a
// reader would see, or an error if the service would refuse the body or act on markup in it.
type mock func(body []byte) (shown string, err error)

var mocks = map[string]mock{"slack": slack, "teams": teams, "discord": discord}

func characters(text string) int { return len(utf16.Encode([]rune(text))) }

func slack(body []byte) (string, error) {
	var m struct {
		Text        string `json:"text"`
		Markdown    *bool  `json:"mrkdwn"`
		UnfurlLinks bool   `json:"unfurl_links"`
		UnfurlMedia *bool  `json:"unfurl_media"`
	}
	switch err := json.Unmarshal(body, &m, json.RejectUnknownMembers(true)); {
	case err != nil:
		return "", fmt.Errorf("invalid_payload: %w", err)
	case strings.TrimSpace(m.Text) == "":
		return "", errors.New("no_text")
	case characters(m.Text) > 4000:
		return "", errors.New("the text is too long")
	case m.Markdown == nil || *m.Markdown || m.UnfurlLinks || m.UnfurlMedia == nil || *m.UnfurlMedia:
		return "", errors.New("formatting or previews are on")
	case strings.ContainsAny(regexp.MustCompile(`&(amp|lt|gt);`).ReplaceAllString(m.Text, ""), "&<>"):
		return "", errors.New("a control character is not escaped")
	}
	return html.UnescapeString(m.Text), nil
}

var (
	discordOwn     = regexp.MustCompile(`(?s)^\*\*([^\n]*)\*\*\n(.*)-# ([^\n]*)$`)
	discordLiteral = regexp.MustCompile(`(?:https?|steam)://[^\s<]*|\\[^0-9A-Za-z\s]`)
	discordActive  = regexp.MustCompile(`(?m)[*~|\x60\[<>]|\b_|_\b|__|@everyone|@here|^ *(#|- |-# |\d+\. )`)
)

func discord(body []byte) (string, error) {
	var m struct {
		Content  string `json:"content"`
		Flags    int    `json:"flags"`
		Mentions struct {
			Parse []string `json:"parse"`
		} `json:"allowed_mentions"`
	}
	switch err := json.Unmarshal(body, &m, json.RejectUnknownMembers(true)); {
	case err != nil:
		return "", fmt.Errorf("invalid form body: %w", err)
	case strings.TrimSpace(m.Content) == "":
		return "", errors.New("cannot send an empty message")
	case characters(m.Content) > 2000:
		return "", errors.New("must be 2000 or fewer in length")
	case m.Mentions.Parse == nil || len(m.Mentions.Parse) > 0 || m.Flags != 4:
		return "", errors.New("mentions or previews are on")
	}
	content := discordOwn.ReplaceAllString(m.Content, "$1\n$2$3") // the summary's own title and footer
	if markup := discordActive.FindString(discordLiteral.ReplaceAllString(content, "x")); markup != "" {
		return "", fmt.Errorf("%q is markup", markup)
	}
	return discordLiteral.ReplaceAllStringFunc(content, func(literal string) string { return strings.TrimPrefix(literal, `\`) }), nil
}

func teams(body []byte) (string, error) {
	type element struct {
		Type    string    `json:"type"`
		Text    string    `json:"text"`
		Version string    `json:"version"`
		Body    []element `json:"body"`
		Inlines []element `json:"inlines"`
		Teams   any       `json:"msteams"` // where mentions are declared
	}
	var m struct {
		Type        string `json:"type"`
		Attachments []struct {
			ContentType string  `json:"contentType"`
			Content     element `json:"content"`
		} `json:"attachments"`
	}
	if len(body) > 28_000 || 2*characters(string(body)) > 28_000 {
		return "", errors.New("the message is over 28 KB")
	}
	if err := json.Unmarshal(body, &m); err != nil || m.Type != "message" || len(m.Attachments) != 1 {
		return "", errors.Join(errors.New("not a message with a card"), err)
	}
	card := m.Attachments[0].Content
	if m.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" || card.Type != "AdaptiveCard" || card.Version < "1.2" || len(card.Body) == 0 || card.Teams != nil {
		return "", errors.New("not a plain Adaptive Card")
	}
	var lines []string
	for _, block := range card.Body {
		if block.Type != "RichTextBlock" {
			return "", fmt.Errorf("a %s reads Markdown", block.Type)
		}
		for _, run := range block.Inlines {
			if run.Type != "TextRun" || run.Text == "" || strings.Contains(run.Text, "{{") || strings.Contains(run.Text, "<at>") {
				return "", fmt.Errorf("%+v is not plain text", run)
			}
			lines = append(lines, run.Text)
		}
	}
	return strings.Join(lines, "\n"), nil
}
