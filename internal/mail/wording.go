package mail

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const mostSections = 20

// An item is the news of one subscription.
type item struct {
	*subscriptions.Subscription
	report
}

// phrases are what is said of one endpoint, and of several.
var phrases = map[condition][2]string{
	disabled:  {"was disabled", "were disabled"},
	failing:   {"is failing", "are failing"},
	recovered: {"has recovered", "have recovered"},
}

// confirmationLetter holds nothing that a tenant wrote, since it may go to a stranger.
func confirmationLetter(config Config, tenant, code string, expires webhook.Time) *letter {
	segment := url.PathEscape(tenant)
	if strings.Trim(tenant, ".") == "" {
		segment = "!" + tenant // as the portal spells the ids that a browser would take for directories
	}
	return &letter{
		Subject: branded(config, "Confirm your address for webhook alerts"),
		Opening: "Someone asked for this address to be told when a webhook endpoint keeps failing, is disabled, or recovers. " +
			"To agree, open this link by " + shownTime(expires) + ".",
		Link:    config.PublicURL + "/portal/" + segment + "/confirm?code=" + url.QueryEscape(code),
		Closing: "If you did not expect this, ignore it, and you will get no alerts.",
	}
}

func alertLetter(config Config, account string, items []item) *letter {
	var summary []string
	l := &letter{Closing: "You get these alerts because this address is a contact in your webhook settings. To stop them, remove it there."}
	for _, condition := range []condition{disabled, failing, recovered} {
		same := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return i.Condition != condition })
		switch len(same) {
		case 0:
		case 1:
			summary = append(summary, "1 webhook endpoint "+phrases[condition][0])
		default:
			summary = append(summary, fmt.Sprint(len(same), " webhook endpoints ", phrases[condition][1]))
		}
		for _, i := range same[:min(len(same), mostSections-len(l.Sections))] {
			l.Sections = append(l.Sections, i.section())
		}
	}
	l.Opening = strings.Join(summary, ", ")
	if account = plain(account); account != "" {
		l.Opening += " (" + account + ")"
	}
	l.Subject = branded(config, l.Opening)
	if l.Opening += "."; len(items) > mostSections {
		l.Opening += fmt.Sprintf(" The first %d are below, and your webhook settings show the rest.", mostSections)
	}
	return l
}

// section names an endpoint by its host alone, since a path or a query may be a secret.
func (i item) section() section {
	s := section{Heading: plain(i.Target.Host) + " " + phrases[i.Condition][0], Facts: []fact{{"Subscription", i.ID}}}
	if description := plain(i.Description); description != "" {
		s.Facts = append(s.Facts, fact{"Description", description})
	}
	last := i.Health.LastFailure
	cause, remedy := diagnose(last)
	var since string
	switch i.Condition {
	case disabled:
		since, s.Advice = "Disabled on", remedy+" No events are sent to it until you resume it in your webhook settings. Then replay what it missed."
	case failing:
		since, s.Advice = "Failing since", remedy+" Then send a test from your webhook settings, and replay what has failed. If it keeps failing, it will be disabled."
	case recovered:
		since, s.Advice = "Working since", "Look in your webhook settings for deliveries that failed meanwhile, and replay those that you need."
	}
	if s.Facts = append(s.Facts, fact{since, shownTime(i.Since)}); last.At != 0 {
		s.Facts = append(s.Facts, fact{"Last error", cause + ", on " + shownTime(last.At)})
	}
	return s
}

func branded(config Config, subject string) string {
	if name := cmp.Or(config.Brand.Name, config.From.Name); name != "" {
		return "[" + plain(name) + "] " + subject
	}
	return subject
}

func shownTime(t webhook.Time) string { return t.UTC().Format("2 Jan 2006 at 15:04 UTC") }

// plain makes a user's text one short line, which can neither reorder the text around it
// nor be decoded as a header's encoded word.
func plain(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	return fmt.Sprintf("%.200s", strings.ReplaceAll(strings.Join(words, " "), "=?", "= ?"))
}
