package describe

import (
	"strings"
	"testing"

	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

func TestWhySaysWhatSursaMakesOfAnAnswer(t *testing.T) {
	for want, a := range map[string]record.Attempt{
		"up to a limit of 24h":      {Status: 503, Outcome: record.Retry, JitteredS: 60, RetryAfterS: 86400, WaitS: 86400},
		"cannot shorten it":         {Status: 429, Outcome: record.Retry, JitteredS: 60, RetryAfterS: 5, WaitS: 60},
		"counts only on 429 or 503": {Status: 500, Outcome: record.Retry, Response: &record.Response{Headers: record.Headers{{Name: "Retry-After", Value: "9"}}}},
		"does not follow":           {Status: 302, Outcome: record.Retry},
		"gone for good":             {Status: 410, Outcome: record.Disabled, Failures: 10},
		"the attempt has failed":    {Status: 500, Outcome: record.Exhausted, Failures: 10},
		"No answer came in time":    {Error: record.ErrTimeout, Outcome: record.Exhausted, Failures: 9},
		"was lost on its way back":  {Error: record.ErrTimeout, Outcome: record.Retry, Injected: sender.LostAnswer},
		"neither retried":           {Error: record.ErrRefused, Outcome: record.Unverified},
	} {
		if got := Why(&a); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
