package cli

import (
	"testing"

	"github.com/sursa-sim/sursa-sim/internal/check"
	"github.com/sursa-sim/sursa-sim/internal/signature"
	"github.com/sursa-sim/sursa-sim/internal/subject"
	"github.com/sursa-sim/sursa-sim/scenarios"
	"github.com/sursa-sim/sursa-sim/sender"
	"github.com/sursa-sim/sursa-sim/sender/record"
)

// The captions are true only as long as the stories' expectations hold.
func TestStoriesHold(t *testing.T) {
	for _, name := range scenarios.StoryNames() {
		for seed := range uint64(3) {
			if result, err := judgeStory(t, name, seed); err != nil || result.Status != record.Pass {
				t.Errorf("%s, seed %d: %v %+v", name, seed, err, result)
			}
		}
	}
}

func judgeStory(t *testing.T, name string, seed uint64) (*record.Result, error) {
	var o check.Options
	o.Secret = signature.Generate()
	story, err := o.Story(name)
	if err != nil {
		return nil, err
	}
	stage, err := openDemoStage(t.Context(), story, o.Secret)
	if err != nil {
		return nil, err
	}
	defer stage.Close()
	first := stage.receivers[0]
	o.Subject, o.Script = stage.Subject, first.Script
	o.Subject.Handled, o.Subject.State = subject.TextSource(first.Handled), subject.TextSource(first.State)
	suite, err := check.New(o)
	if err != nil {
		return nil, err
	}
	engine := sender.New(t.Context(), sender.Config{Seed: seed, Sink: suite.Record})
	defer engine.Close()
	suite.Attach(engine)
	return suite.RunOne(t.Context(), story)
}
