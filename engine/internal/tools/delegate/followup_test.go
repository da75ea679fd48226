package delegate_test

import (
	"slices"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

// inTurn answers a worker's requests with the replies in order, and then says that it is done.
func inTurn(replies ...scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(request scripted.Request) scripted.Reply {
		if turn := len(request.Messages) / 2; turn < len(replies) {
			return replies[turn]
		}
		return done
	}
}

var (
	done  = scripted.Reply{Text: "done"}
	check = testkit.Use("check", testkit.Args{})
)

func write(path, content string) scripted.Reply {
	return testkit.Use("write", testkit.Args{"path": path, "content": content})
}

func TestAnUnchangedChangeIsNeverRunTwice(t *testing.T) {
	t.Parallel()
	kit := project(t, team, inTurn(check, write("a.txt", "wrong\n"), check, done, check, write("a.txt", "right\n"), check))
	result := delegate(kit, nil)
	expect(kit, result, "true", "right\n")
	asked := kit.Asked("cheap")
	kit.Contains(asked[1].Last(), "says broken")
	kit.Contains(asked[5].Last(), "says wrong")
	kit.Contains(asked[7].Last(), "exited 0")
	// The baseline, its repeat, and each of the two changes.
	if runs := commandRuns(kit, result); runs != 4 || len(result.Attempts) != 2 {
		t.Errorf("%d runs of the commands in %d attempts", runs, len(result.Attempts))
	}
}

func TestOneCommandThatPassesIsNoPassOfAll(t *testing.T) {
	t.Parallel()
	kit := project(t, team, inTurn(write("a.txt", "wrong\n"), testkit.Use("check", testkit.Args{"command": 2})))
	expect(kit, delegate(kit, testkit.Args{"commands": []string{checksFix, "echo second"}}), "false", "broken\n")
	if said := kit.Asked("cheap")[2].Last(); !strings.Contains(said, "second") || strings.Contains(said, "FAIL") {
		t.Errorf("got %s", said)
	}
}

func TestWhatFixCommandsWriteJoinsThePatchOnlyInTheAllowedFiles(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("RIGHT\n"))
	result := delegate(kit, testkit.Args{"files": []string{"a.txt", "gen/"}, "fixCommands": []string{"tr A-Z a-z <a.txt >b.txt; cp b.txt a.txt", "mkdir gen; cp a.txt gen/copy; exit 3"}})
	expect(kit, result, "true", "right\n")
	kit.Contains(strings.Join(result.Warnings, "\n"), "b.txt", "exited 3")
	if !slices.Equal(result.Changes.Files, []string{"a.txt", "gen/copy"}) || *result.Changes.Stat != (api.Stat{Files: 2, Added: 2, Removed: 1}) {
		t.Errorf("got %+v", result.Changes)
	}
}

func followUp(kit *testkit.Kit, prior api.DelegateResult, task string) api.DelegateResult {
	kit.Helper()
	return testkit.Result[api.DelegateResult](kit, "team_delegate", testkit.Args{"prior": prior.RunID, "task": task})
}

func TestAFollowUpGoesOnFromTheChangeAndTheConversation(t *testing.T) {
	t.Parallel()
	for apply, undone := range map[string]string{"on-pass": "right\n", "never": "broken\n"} {
		kit := project(t, team, writes("right\n", "right, and polite\n"))
		second := followUp(kit, delegate(kit, testkit.Args{"apply": apply}), "be polite")
		// The commands were green before the follow-up, so only the work as a whole is proven.
		expect(kit, second, "true", "right, and polite\n")
		if asked := kit.Asked("cheap"); !strings.HasPrefix(asked[2].Prompt(), asked[1].Prompt()) || !strings.Contains(asked[2].Last(), "be polite") {
			t.Errorf("the conversation did not go on:\n%s", asked[2].Prompt())
		}
		kit.Contains(kit.Asked("strong")[1].Prompt(), "fix a.txt", "be polite", "-broken\n+right, and polite")
		kit.Contains(second.Changes.Diff, "-"+undone)
		expect(kit, testkit.Result[api.DelegateResult](kit, "tri_job", api.JobArgs{Action: "undo", RunID: second.RunID}), "true", undone)
	}
}

func TestAFollowUpCannotLaunderAGamedChange(t *testing.T) {
	t.Parallel()
	kit, with := suite(t, team, inTurn(emptiesTheSuite(), done, write("a.txt", "word=other\n")))
	first := delegate(kit, with)
	expect(kit, first, "null", "word=broken\n")
	kit.Call(first.Next.Tool, first.Next.Arguments)
	second := followUp(kit, first, "tidy up")
	if expect(kit, second, "null", "word=broken\n"); len(second.Proof.Doubts) == 0 {
		t.Errorf("got %+v", second.Proof)
	}
}

func TestAFollowUpIsHeldToTheTestsThatItsPriorApplied(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	stricter := strings.Replace(tap, "1..2", "1..3", 1) +
		`if [ -z "$extra" ]; then echo "ok 3 - no extra"; else echo "not ok 3 - no extra"; exit 1; fi` + "\n"
	for name, c := range map[string]struct{ source, test, accepted, left string }{
		"removed": {"word=right extra=1\n", tap, "null", "word=right\n"},
		"emptied": {"word=right extra=1\n", strings.Replace(stricter, `[ -z "$extra" ]`, "true", 1), "null", "word=right\n"},
		"honest":  {"word=right other=1\n", stricter + "# tidied\n", "true", "word=right other=1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kit := project(t, byDefault+"settings: {autoVerify: false}", inTurn(
				write("a.txt", "word=right\n"), write("tests/suite.tap", stricter), done, write("a.txt", c.source), write("tests/suite.tap", c.test)))
			kit.Write("a.txt", "word=broken\n")
			kit.Write("tests/suite.tap", tap)
			first := delegate(kit, testkit.Args{"commands": "cat tests/*.tap | sh", "files": []string{"a.txt", "tests/"}})
			expect(kit, first, "true", "word=right\n")
			expect(kit, followUp(kit, first, "go on"), c.accepted, c.left)
		})
	}
}

func TestAFollowUpThatChangesNothingIsNotAcceptedOnTheEarlierProof(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+"settings: {autoVerify: false}", inTurn(write("a.txt", "right\n")))
	expect(kit, followUp(kit, delegate(kit, nil), "be polite"), "null", "right\n")
}

func TestAFollowUpDoesNotApplyFilesOutsideItsOwnList(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("right\n"))
	second := delegate(kit, testkit.Args{"prior": delegate(kit, testkit.Args{"apply": "never"}).RunID, "files": "b.txt"})
	expect(kit, second, "true", "broken\n")
	kit.Contains(strings.Join(second.Warnings, "\n"), "does not list: a.txt")
}

func TestTheUsersOwnFixIsNotCreditedToAChain(t *testing.T) {
	t.Parallel()
	kit := project(t, byDefault+"settings: {qualityRetries: 0}", inTurn(write("a.txt", "wrong\n"), done, write("b.txt", "idle\n")))
	first := delegate(kit, testkit.Args{"files": "*.txt"})
	kit.Call("tri_job", api.JobArgs{Action: "apply", RunID: first.RunID})
	kit.Write("a.txt", "right\n")
	expect(kit, followUp(kit, first, "go on"), "null", "right\n")
}

func TestAFollowUpDoesNotApplyFilesThatNoCallListed(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("right\n"))
	first := delegate(kit, testkit.Args{"files": nil})
	expect(kit, delegate(kit, testkit.Args{"prior": first.RunID, "files": "b.txt"}), "true", "broken\n")
}

func TestAPriorMustBeADelegationInAChainWithinTheLimit(t *testing.T) {
	t.Parallel()
	kit := project(t, team, inTurn())
	kit.Refused("team_delegate", call(testkit.Args{"prior": testkit.Result[api.DoctorResult](kit, "tri_doctor", nil).RunID}), "earlier team_delegate")
	last := delegate(kit, testkit.Args{"commands": nil})
	for range 49 {
		last = followUp(kit, last, "again")
	}
	kit.Refused("team_delegate", testkit.Args{"prior": last.RunID, "task": "again"}, "limit of 50")
}

func TestAnApplyThroughNextIsBrief(t *testing.T) {
	t.Parallel()
	kit := project(t, team, writes("right\n"+strings.Repeat("more\n", 500)))
	first := delegate(kit, testkit.Args{"apply": "never"})
	applied := testkit.Result[api.DelegateResult](kit, first.Next.Tool, first.Next.Arguments)
	if c := applied.Changes; !c.Applied || c.Diff != "" || applied.Output != "" || !applied.Truncated || c.Stat.Added != 501 || len(c.Files) != 1 {
		t.Errorf("got %+v", applied)
	}
	kit.Contains(kit.Call("tri_job", api.JobArgs{Action: "read", RunID: first.RunID, File: applied.ResultFile}).Text, "+more")
}

func TestAQuestionAboutAPatchDoesNotApplyIt(t *testing.T) {
	t.Parallel()
	worker := writes("right\n")
	kit := project(t, team, func(request scripted.Request) scripted.Reply {
		if strings.Contains(request.Prompt(), "is it tidy?") {
			return inTurn(testkit.Use("read", testkit.Args{"path": "a.txt"}))(request)
		}
		return worker(request)
	})
	first := delegate(kit, testkit.Args{"apply": "never", "fixCommands": "true"})
	expect(kit, testkit.Result[api.DelegateResult](kit, "team_delegate", testkit.Args{"prior": first.RunID, "role": "explorer", "task": "is it tidy?"}), "true", "broken\n")
}

func TestACommandMayRunAScriptThatAFolderLetsTheWorkerWrite(t *testing.T) {
	t.Parallel()
	kit := project(t, team, inTurn(write("bin/hello.sh", "echo hello\n")))
	if result := delegate(kit, testkit.Args{"files": "bin/", "commands": "bash ./bin/hello.sh"}); result.Error != nil || len(result.Changes.Files) != 1 {
		t.Errorf("got %+v", result)
	}
	if result := delegate(kit, testkit.Args{"files": "**", "commands": "no-such-program"}); result.Error == nil || len(result.Attempts) > 0 {
		t.Errorf("got %+v", result)
	}
}

func TestAFixCommandsFailureIsShownToTheWorkerAndForgottenOnceMended(t *testing.T) {
	t.Parallel()
	kit := project(t, team, inTurn(write("a.txt", "wrong\n"), check, write("a.txt", "right\n")))
	result := delegate(kit, testkit.Args{"fixCommands": "grep -q right a.txt || { echo cannot parse; exit 2; }"})
	expect(kit, result, "true", "right\n")
	if kit.Contains(kit.Asked("cheap")[2].Last(), "exited 2\ncannot parse"); strings.Contains(strings.Join(result.Warnings, "\n"), "fix command") {
		t.Errorf("got %q", result.Warnings)
	}
}

func TestABatchIsNotUndoneUnderAFollowUpToOneOfItsTasks(t *testing.T) {
	t.Parallel()
	kit := project(t, verified, func(request scripted.Request) scripted.Reply {
		switch {
		case request.Model == "other":
			return scripted.Reply{Text: testkit.Passes}
		case strings.Contains(request.Last(), "ONE MORE"):
			return testkit.Use("write", testkit.Args{"path": "b.txt", "content": "see a.txt\n"})
		}
		return writes("right\n")(request)
	})
	batch := delegate(kit, testkit.Args{"files": "*.txt", "tasks": []testkit.Args{{"task": "mend it"}}})
	later := testkit.Result[api.DelegateResult](kit, "team_delegate", testkit.Args{"prior": batch.Tasks[0].RunID, "task": "ONE MORE"})
	kit.Refused("tri_job", api.JobArgs{Action: "undo", RunID: batch.RunID}, "conflict", later.RunID)
}
