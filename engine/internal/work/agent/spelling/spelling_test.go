package spelling_test

import (
	"strings"
	"testing"

	"triad/adapters"
	"triad/engine/internal/work/agent/spelling"
)

const mendCalc = `edit {"new":"a + b","old":"a - b","path":"calc.py"}`

func mended(calls ...adapters.ToolCall) string {
	var lines []string
	for _, call := range calls {
		call = spelling.Mend(call)
		lines = append(lines, call.Name+" "+call.Arguments)
	}
	return strings.Join(lines, "; ")
}

func TestMend(t *testing.T) {
	const own = `{"path":"calc.py","old":"a - b","new":"a + b"}`
	for _, test := range [][3]string{
		{"functions.edit", own, mendCalc},
		{"functions.edit:0", own, mendCalc},
		{"edit<|channel|>commentary", own, mendCalc},
		{"Edit", `{"file_path":"calc.py","old_string":"a - b","new_string":"a + b"}`, mendCalc},
		{"default_api:edit_file", `{"filePath":"calc.py","oldText":"a - b","newText":"a + b"}`, mendCalc},
		{"edit", `"{\"path\":\"calc.py\",\"old\":\"a - b\",\"new\":\"a + b\"}"`, mendCalc},
		{"edit", `{"arguments":` + own + `}`, mendCalc},
		{"str_replace_editor", `{"command":"view","path":"a"}`, `read {"command":"view","path":"a"}`},
		{"write", "{\"path\":\"a\",\"text\":\"x\n\ty \\\" \\\\\"}", `write {"content":"x\n\ty \" \\","path":"a"}`},
		{"read", `{"path":"a","file":"b"}`, `read {"file":"b","path":"a"}`},
		{"read", `{"path":null,"file":"b"}`, `read {"path":"b"}`},
		{"read", `{"path":"a","offset":""}`, `read {"path":"a"}`},
		{"rename", `{"source":"a","destination":"b"}`, `move {"path":"a","to":"b"}`},
		{"report", `"{\"status\":\"done\"}"`, `report {"status":"done"}`},
		{"report", `{"status":"done","status":"blocked"}`, `report {"status":"done","status":"blocked"}`},
		{"python", `{"file":"a"}`, `python {"file":"a"}`},
		{"read_file", `{"path":`, `read {"path":`},
	} {
		if got := mended(adapters.ToolCall{Name: test[0], Arguments: test[1]}); got != test[2] {
			t.Errorf("%s %s gave %s, want %s", test[0], test[1], got, test[2])
		}
	}
}

func TestCallsIn(t *testing.T) {
	const (
		arguments = `{"path": "calc.py", "old": "a - b", "new": "a + b"}`
		call      = `{"name": "edit", "arguments": ` + arguments + `}`
		tagged    = "<tool_call>\n" + call + "\n</tool_call>"
	)
	for reply, want := range map[string]string{
		call:                                 mendCalc,
		tagged:                               mendCalc,
		tagged + "\n" + tagged:               mendCalc + "; " + mendCalc,
		"<tool_call>[" + call + "]":          mendCalc,
		"<think>Hm.</think>\n" + tagged:      mendCalc,
		"[TOOL_CALLS][" + call + "]":         mendCalc,
		"[TOOL_CALLS]edit[ARGS]" + arguments: mendCalc,
		"<function=edit>" + arguments + "</function>": mendCalc,
		`{"tool": "edit", "args": ` + arguments + `}`: mendCalc,
		"<function=check></function>":                 "check {}",

		`<|python_tag|>{"type": "function", "name": "edit", "parameters": ` + arguments + `}`:                                                                                mendCalc,
		"<tool_call>\n<function=edit>\n<parameter=path>\ncalc.py\n</parameter>\n<parameter=old>a - b</parameter><parameter=new>a + b</parameter>\n</function>\n</tool_call>": mendCalc,
		`<function_calls><invoke name="read"><parameter name="path">a</parameter></invoke></function_calls>`:                                                                 `read {"path":"a"}`,
		"<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>":                                                                                   `read {"path":"a"}`,
		`<tool_call>{"name":"write","arguments":{"path":"a","content":"</tool_call> }"}}</tool_call>`:                                                                        `write {"content":"\u003c/tool_call\u003e }","path":"a"}`,

		"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>edit<｜tool▁sep｜>" + arguments + "<｜tool▁call▁end｜><｜tool▁calls▁end｜>":                   mendCalc,
		"<|tool_calls_section_begin|><|tool_call_begin|>functions.edit:0<|tool_call_argument_begin|>" + arguments + "<|tool_call_end|>": mendCalc,
		`<｜DSML｜function_calls><｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">a</｜DSML｜parameter></｜DSML｜invoke>`: `read {"path":"a"}`,

		"I would send " + tagged:                                              "",
		tagged + " is what a call looks like.":                                "",
		"```\n" + tagged + "\n```":                                            "",
		"```json\n" + call + "\n```":                                          "",
		"<tool_call>" + call[:len(call)-1]:                                    "",
		"<tool_call>sorry</tool_call>":                                        "",
		"<function=write><parameter=path>a</parameter><parameter=content>cut": "",
		`{"name": "calc", "version": "1"}`:                                    "",
		"[]":                                                                  "",
	} {
		if got := mended(spelling.CallsIn(reply)...); got != want {
			t.Errorf("%s\n gave %s\n want %s", reply, got, want)
		}
	}
}
