package gemini

import (
	"encoding/json"
	"reflect"
	"testing"

	"triad/adapters"
	"triad/adapters/internal/wire"
)

func expectJSON(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := json.Marshal(value); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func turnOf(t *testing.T, frames ...string) wire.Turn {
	t.Helper()
	var r reader
	for _, frame := range frames {
		if _, err := r.Read([]byte(frame)); err != nil {
			t.Fatal(err)
		}
	}
	return r.Turn()
}

func TestLegacySchemaIsCutAtEveryDepth(t *testing.T) {
	for schema, want := range map[string]string{
		`{"items":{"title":"t","type":["null","integer","string"],"minimum":1}}`: `{"items":{"minimum":1,"nullable":true,"type":"integer"}}`,
		`{"oneOf":[{"const":"甲"},{"format":"uri"}]}`:                             `{"anyOf":[{"enum":["甲"]},{}]}`,
		`{"properties":{"title":true},"required":["title"]}`:                     `{"properties":{"title":{}},"required":["title"]}`,
	} {
		expectJSON(t, legacySchema([]byte(schema)), want)
	}
}

func TestThinkingIsALevelOrABudgetButNeverBoth(t *testing.T) {
	for want, req := range map[string]adapters.Request{
		`null`: {}, `{"thinkingBudget":-1}`: {Thinking: new(true)}, `{"thinkingBudget":0}`: {Thinking: new(false)},
		`{"thinkingLevel":"low"}`: {Thinking: new(true), Effort: "low"},
	} {
		expectJSON(t, generationConfig(wire.Prepared{Request: req})["thinkingConfig"], want)
	}
}

func TestOnlyGeminisOwnCallIDsGoBack(t *testing.T) {
	turn := turnOf(t, `{"candidates":[{"content":{"parts":[{"functionCall":{"id":"own","name":"a"}},{"functionCall":{"name":"b"}}]}}]}`)
	blocks, _ := json.Marshal(turn.Replay)
	results := []adapters.ToolResult{{CallID: turn.Calls[0].ID, Name: "a", Text: "ok"}, {CallID: turn.Calls[1].ID, Name: "b", Text: "no", IsError: true}}
	expectJSON(t, userParts(adapters.Message{ToolResults: results}, &adapters.Replay{Blocks: blocks}),
		`[{"functionResponse":{"id":"own","name":"a","response":{"output":"ok"}}},{"functionResponse":{"name":"b","response":{"error":"no"}}}]`)
}

func TestThoughtsAndOtherCandidatesAreNoPartOfTheAnswer(t *testing.T) {
	turn := turnOf(t, `{"candidates":[{"content":{"parts":[{"text":"plan","thought":true},{"text":"你好"},{"text":""}]}}]}`,
		`{"candidates":[{"index":1,"content":{"parts":[{"text":"other"}]},"finishReason":"STOP"}]}`)
	if turn.Text != "你好" || turn.Complete {
		t.Errorf("got %+v", turn)
	}
	expectJSON(t, turn.Replay, `[{"text":"plan","thought":true},{"text":"你好"}]`)
}

func TestACountThatIsLeftOutComesFromTheTotal(t *testing.T) {
	for counts, want := range map[string]*adapters.Usage{
		``:                      nil,
		`,"totalTokenCount":10`: {Input: 10},
		`,"candidatesTokenCount":1,"totalTokenCount":15`:                                {Input: 10, Output: 5},
		`,"toolUsePromptTokenCount":3,"cachedContentTokenCount":4,"totalTokenCount":15`: {Input: 9, CacheRead: 4, Output: 2},
	} {
		if got := turnOf(t, `{"usageMetadata":{"promptTokenCount":10`+counts+`}}`).Bill.Usage; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", counts, got)
		}
	}
}
