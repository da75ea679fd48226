package render

import "testing"

func TestHeadingsFollowTheTasksOwnWords(t *testing.T) {
	for task, chinese := range map[string]bool{
		"Summarise 说明书.md":                    false,
		"Fix `源码/计算.go`, please":              false,
		"Explain what the sign 出口 means here": false,
		"これを要約して":                             false,
		"总结 README.md":                        true,
		"总结README.md":                         true,
		"修复main.go中的错误 thanks":                true,
		"给 parseConfig 写测试":                   true,
	} {
		if got := StyleOf("tri_run", "auto", task).chinese; got != chinese {
			t.Errorf("%q: Chinese is %t", task, got)
		}
	}
	if StyleOf("tri_doctor", "auto", "通义-大").chinese {
		t.Error("a model's name chose the language")
	}
}
