package cli

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

// settingFlags are the plain settings. Each is a pointer or a list, named as its field in client.SubscriptionChange.
type settingFlags struct {
	Ordered         *bool            `negatable:"" help:"Send events that share an ordering key one at a time, in order."`
	MaxInFlight     *int             `placeholder:"32" help:"The most requests at once."`
	RateLimit       *float64         `placeholder:"N" help:"The most attempts a second."`
	Timeout         *input.Duration  `placeholder:"15s" help:"For one attempt."`
	RetrySchedule   []input.Duration `placeholder:"10s,..." help:"The wait before each retry. An empty list means no retries."`
	RetryStatuses   []replyStatus    `placeholder:"404,..." help:"4xx statuses to retry instead of failing at once."`
	SuccessStatuses []replyStatus    `placeholder:"302,..." help:"3xx statuses that mean delivered."`
	CatchUp         *bool            `negatable:"" help:"When the endpoint recovers, send once more what ran out of retries. On unless it is ordered."`
}

func describeSettings(t *table, s client.Subscription) {
	t.field("Also succeeds", join(s.SuccessStatuses))
	t.field("Catch up", strconv.FormatBool(s.CatchUp))
	t.field("Ordered", unlessZero(s.Ordered))
	t.field("Max in flight", strconv.Itoa(s.MaxInFlight))
	t.field("Rate limit", unlessZero(s.RateLimit))
	t.field("Timeout", input.Duration(s.Timeout).String())
	t.field("Retries", cmp.Or(join(durations(s.RetrySchedule)), "none"))
	t.field("Also retries", join(s.RetryStatuses))
}

// addTo copies the flags that were given. It goes through JSON, where the loose match takes RateLimit for rate_limit.
func (f settingFlags) addTo(change *client.SubscriptionChange) error {
	given, err := json.Marshal(f, json.OmitZeroStructFields(true))
	return cmp.Or(err, json.Unmarshal(given, change, json.MatchCaseInsensitiveNames(true), json.RejectUnknownMembers(true)))
}

// replyStatus may have spaces around it, as in the list that get shows.
type replyStatus int

func (s *replyStatus) UnmarshalText(text []byte) error {
	status, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("%.40q is not a status; give a number, such as 404", text)
	}
	*s = replyStatus(status)
	return nil
}

// durations returns waits that print as the API spells them: 2m, not 2m0s.
func durations(waits []client.Duration) (spelled []input.Duration) {
	for _, wait := range waits {
		spelled = append(spelled, input.Duration(wait))
	}
	return spelled
}
