package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"triad/adapters/scripted"
)

func TestFromAnEmptyHomeToAPipelineThatMCPUses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", func(r scripted.Request) scripted.Reply {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			return scripted.Reply{Status: http.StatusUnauthorized, Body: `{"error": {"message": "wrong key"}}`}
		}
		return agreeable(r)
	})
	w.provider.SetModels("writer-large", "writer-small")
	p := w.open("")
	mcp := w.connectMCP() // it is running before any of the edits

	p.click(".empty button", "Choose a vendor")
	p.choose(field("endpoints:", "preset"), "custom")
	p.fill(field("endpoints:", "label"), "My Relay")
	p.holds(field("endpoints:", "id"), "my-relay")
	p.fill(field("endpoints:", "id"), "relay")
	p.fill(field("endpoints:", "label"), "Office relay")
	p.holds(field("endpoints:", "id"), "relay")
	p.fill(field("endpoints:", "baseUrl"), w.provider.URL+"/v1")
	p.fill(field("endpoints:", "apiKey"), "sk-a-wrong-key-0123456789")
	p.click("button", "Save and test")
	p.see(card("endpoints:relay")+".notice.good", "Models on its list: 2")

	p.click(".notice a", "Go to Models")
	p.see("h1", "Models") // the screen before has an #add too
	p.click("#add", "")
	p.count("[role=option]", 2)
	p.press("small" + kb.ArrowDown)
	p.see("[role=option][data-active]", "writer-small")
	p.enter()
	p.holds(field("models:", "id"), "writer-small")
	p.fill(field("models:", "inputPrice"), "0.5")
	p.fill(field("models:", "outputPrice"), "2")
	p.save("models:", "models:writer-small")
	p.see(card("models:writer-small")+".badge", "your price")
	p.click("#add", "")
	p.fill("#search", "critic")
	p.click("[role=option]", "Use “critic” as typed")
	p.save("models:", "models:critic")
	p.see(card("models:critic")+".badge", "price unknown")

	p.goTo("endpoints")
	p.click("button", "Test connection")
	p.see(".notice.bad", "writer-small did not answer")
	p.count(".notice.good", 0)
	p.fill(field("endpoints:relay", "apiKey"), apiKey)
	p.click("button", "Save and test")
	p.see(".notice.good", "writer-small answered in")
	p.holds(field("endpoints:relay", "apiKey"), "")

	p.goTo("pipeline")
	p.click(card("pipeline:plan")+"[role=switch]", "")
	p.see(".box[data-off]", "plan")
	p.click(".box", "review")
	p.choose(field("pipeline:review", "model"), "critic")
	p.fill(field("pipeline:review", "gate.maxRounds"), "1")
	p.save("pipeline:review", "pipeline:review")
	p.see(".diagram text", "rework, at most 1×")
	p.click("#add", "")
	p.fill(field("pipeline:", "label"), "润色 Polish")
	p.choose(field("pipeline:", "model"), "writer-small")
	p.fill(field("pipeline:", "system"), "Polish it until it shines.")
	p.save("pipeline:", "pipeline:润色-polish")
	p.click("button", "Move 润色 Polish earlier")
	p.see(".box:nth-of-type(3)", "润色 Polish")

	before := len(w.provider.Requests())
	w.contains(mcp("tri_run", object{"task": "Write a line."}), `"verdict":"pass"`, `"layer":"润色-polish"`)
	asked := w.provider.Requests()[before:]
	if len(asked) != 3 || !strings.Contains(asked[1].System, "until it shines") || asked[2].Model != "critic" {
		t.Errorf("the run did not go execute, polish, review: %d requests", len(asked))
	}
	if strings.Contains(w.config(), apiKey) {
		t.Error("the key is in the config")
	}
}

func TestASaveOverAChangedFileIsAConflictThatKeepsTheEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("limits")
	p.fill(field("limits:caps", "runBudget"), "7")
	w.configure(team + "settings: {runBudget: 3, dailyBudget: 9} # by hand\n")
	byHand := w.config()

	p.click("[type=submit]", "Save")
	p.see(".hint.theirs", "In the file: 3")
	p.answer("Go back")

	// Another screen reads the file again, which must neither drop the edit nor excuse the conflict.
	p.goTo("models")
	p.goTo("limits")
	p.holds(field("limits:caps", "dailyBudget"), "9")
	p.holds(field("limits:caps", "runBudget"), "7")
	p.click("[type=submit]", "Save")
	p.see("dialog .theirs", "For a run (USD) In the file: 3 USD · After saving: 7 USD")
	if w.config() != byHand {
		t.Fatalf("the file was overwritten:\n%s", w.config())
	}
	p.answer("Overwrite")
	p.see(".notice.good", "Saved.")
	w.contains(w.config(), "runBudget: 7", "dailyBudget: 9", "# by hand")

	p.fill(field("limits:caps", "runBudget"), "7,5 dollars")
	p.enter()
	p.see(".notice.bad", "For a run (USD): must be")
	p.holds(field("limits:caps", "runBudget"), "7,5 dollars")
	w.contains(w.config(), "runBudget: 7")
}

func TestSavingOneCardKeepsTheEditsOfAnother(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("models")
	p.click("button", "Expand all")
	p.count("form", 4)
	p.fill(field("models:cheap", "label"), "Small")
	p.fill(field("models:strong", "label"), "Large")
	p.fill(field("models:unpriced", "label"), "Soon gone")
	p.save("models:cheap", "models:cheap")
	p.save("models:strong", "models:strong")
	w.contains(w.config(), "label: Small", "label: Large")

	w.call("tri_config", object{"action": "remove-model", "id": "unpriced"})
	p.click(card("models:unpriced")+"[type=submit]", "")
	p.see(".notice.warn pre", "label: Soon gone")
	p.click("button", "Collapse all")
	p.count("form", 0)
}

func TestRemovingWhatIsInUseNamesItsUsers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("models")
	for _, id := range []string{"unpriced", "cheap"} {
		p.click(card("models:"+id)+".fold", "")
		p.click(card("models:"+id)+"button", "Remove")
		p.agree()
	}
	p.see(card("models:cheap")+".notice.bad", `is used by layer "draft"`)
	p.see(".notice.good", "Removed “unpriced”")
	if config := w.config(); strings.Contains(config, "unpriced") || !strings.Contains(config, "id: cheap") {
		t.Errorf("only the unused model should be gone:\n%s", config)
	}
}

func TestRolesWarnAndCanBeAdded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team+"roles: [{name: visioner, modelId: unpriced}, {name: reviewer, modelId: cheap}]\n", agreeable)
	p := w.open("roles")
	p.see(card("roles:visioner")+".badge", "text-only model")
	p.see(card("roles:reviewer")+".badge", "same family")
	p.click("#add", "")
	p.fill(field("roles:", "id"), "Worker")
	p.enter()
	p.see(".notice.bad", "is taken")
	p.fill(field("roles:", "id"), "translator")
	p.choose(field("roles:", "verifierModelId"), "critic")
	p.save("roles:", "roles:translator")
	p.see(card("roles:translator")+".summary", "cheap · verified by critic")

	p.click(".fold", "Team")
	p.click(field("roles: team", "agents"), "")
	p.save("roles: team", "roles: team")
	if w.other.AgentsEnabled() {
		t.Error("the other engine still offers the agent tools")
	}
}

func TestListsAndMappingsAreSavedAsTyped(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Replace(team, `/v1"}`, `/v1", headers: {X-Kept: hidden-value, X-Gone: b}}`, 1), agreeable)
	p := w.open("endpoints")
	p.click(".fold", "Scripted provider")
	p.click("summary", "More options")
	p.fill(field("endpoints:local", "headers"), "X-Kept: ********\nX-New：a: b")
	p.save("endpoints:local", "endpoints:local")
	p.fill(field("endpoints:local", "headers"), "X-Renamed: ********\nX-New: ********")
	p.save("endpoints:local", "endpoints:local")
	p.goTo("pipeline")
	p.click("#add", "")
	p.choose(field("pipeline:", "kind"), "route")
	p.fill(field("pipeline:", "choices"), "cheap: easy: short tasks\nstrong：难题")
	p.save("pipeline:", "pipeline:route")
	p.see(".box:nth-of-type(1)", "route")
	p.click(".box", "review")
	p.choose(field("pipeline:review", "gate.reworkTo"), "")
	p.save("pipeline:review", "pipeline:review")

	config := w.config()
	w.contains(config, "X-Renamed: hidden-value", "a: b", "easy: short tasks", "难题")
	if strings.Contains(config, "X-Gone") || strings.Contains(config, "gate") {
		t.Errorf("a removed header or gate is still there:\n%s", config)
	}
}

func TestABrokenConfigAndAStoppedServerAreExplained(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "version: 1\nmodles: []\n", agreeable)
	p := w.open("models")
	p.see(".notice.bad", "modles")
	w.configure(team + "settings: {language: zh}\n")
	p.click("button", "Try again")
	p.see("h1", "模型")
	p.click("button", "English")
	p.goTo("runs")
	p.see(".empty", "No runs yet")
	w.stopPage()
	p.see(".notice.bad", "triad is not answering")
}

func TestAnErrorUnfoldsItsFieldAndTakesTheFocus(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("roles")
	inView := `{ const e = document.activeElement, r = e.getBoundingClientRect(); Boolean(e.querySelector('.notice.bad')) && r.top >= 0 && r.bottom <= innerHeight }`
	p.click(".fold", "explorer")
	p.click("summary", "More options")
	p.click(card("roles:explorer")+"[value=edit]", "")
	p.click("summary", "More options")
	p.click("[type=submit]", "")
	p.see("fieldset .notice.bad", "without a tool")
	p.until(inView)

	p.goTo("pipeline")
	p.click(card("pipeline:draft")+"[role=switch]", "")
	p.see(".notice.bad", "switched off")
	p.until(inView)
	p.count("[role=switch]:checked", 3)
	p.fill(field("pipeline:draft", "template"), "{{tsak}} "+hostile)
	p.click("[type=submit]", "")
	p.see("[aria-invalid] ~ .notes", "the nearest is {{task}}")
	p.inspect("error")
	if got := w.config(); got != strings.ReplaceAll(team, "$URL", w.provider.URL) {
		t.Errorf("the file changed:\n%s", got)
	}
}

func TestAutomaticStaysAutomaticAndANewCurrencyAsks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, strings.Replace(team, "kind: plan, model: strong", "kind: plan", 1), agreeable)
	p := w.open("pipeline")
	p.click(".box", "plan")
	p.see(field("pipeline:plan", "model"), "Automatic (now strong)")
	p.holds(field("pipeline:plan", "model"), "")
	p.goTo("roles")
	p.click(".fold", "Team")
	p.holds(field("roles: team", "workerModelId"), "")
	p.click(field("roles: team", "autoVerify"), "")
	p.save("roles: team", "roles: team")

	p.goTo("limits")
	p.click(".fold", "Currency")
	p.fill(field("limits:currency", "currency"), "cny")
	p.enter()
	p.see(field("limits:currency", "usdRate")+"[aria-invalid] ~ .notes", "relabelled")
	p.fill(field("limits:currency", "usdRate"), "7")
	p.enter()
	p.agree()
	p.see(".notice.info", "“For a run (CNY)” to 14")
	w.contains(w.config(), "{id: plan, kind: plan}", "inputPrice: 7, outputPrice: 14", "autoVerify: false")
}
