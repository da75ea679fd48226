package web_test

import (
	"strings"
	"testing"

	"triad/adapters/scripted"
)

func (w *world) byHand(old, now string) string {
	w.Helper()
	w.contains(w.config(), old)
	w.configure(strings.Replace(w.config(), old, now, 1))
	return w.config()
}

// asksFirst saves a card, and checks that a question comes before any write.
func (p *tab) asksFirst(key, text string) {
	p.Helper()
	before := p.config()
	p.click(card(key)+"[type=submit]", "")
	p.see("dialog[open]", text)
	if p.config() != before {
		p.Fatalf("the file changed before the answer:\n%s", p.config())
	}
}

// answer presses one of a question's buttons while its card waits.
func (p *tab) answer(label string) {
	p.Helper()
	p.see("dialog[open] button", label)
	evaluate[bool](p, element("dialog[open] button", label)+".focus(), true")
	p.enter()
}

func TestLinkedFieldsAreMergedOrAskedAbout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("pipeline")
	p.click(".box", "review")
	p.click(card("pipeline:review")+"[value=cheap]:not(option)", "")
	w.byHand("model: critic, gate", "model: strong, gate")
	p.asksFirst("pipeline:review", "Model In the file: strong · After saving: absent")
	p.answer("Go back")
	p.click(card("pipeline:review")+"[value=cheap]:checked:not(option)", "")

	p.fill(field("pipeline:review", "gate.maxRounds"), "4")
	w.byHand(", gate: {reworkTo: draft}", "")
	p.returnToWindow()
	p.holds(field("pipeline:review", "gate.maxRounds"), "4")
	p.asksFirst("pipeline:review", "In the file: absent")
	p.answer("Overwrite")
	p.see(".notice.good", "Saved.")
	w.contains(w.config(), "model: strong, gate: {maxRounds: 4}")

	p.fill(field("pipeline:review", "label"), "Mine")
	w.byHand("maxRounds: 4", "maxRounds: 3")
	p.save("pipeline:review", "pipeline:review")
	w.contains(w.config(), "maxRounds: 3", "label: Mine")

	// The news of a save ends when the file moves on.
	w.byHand("label: Mine", "label: Theirs")
	p.returnToWindow()
	p.count(".notice.good", 0)

	// A new kind takes other fields with it, but not unasked.
	p.choose(field("pipeline:review", "kind"), "execute")
	p.asksFirst("pipeline:review", "saving clears them: “On failure, go back to”")
	p.agree()
	p.see(".notice.good", "Saved.")
	w.contains(w.config(), "kind: execute, model: strong, label: Theirs}")

	p.goTo("endpoints")
	p.click(".fold", "Scripted provider")
	p.fill(field("endpoints:local", "apiKey"), apiKey)
	w.byHand(w.provider.URL, "http://127.0.0.1:1")
	p.asksFirst("endpoints:local", "After saving: ******** → http://127.0.0.1:1")
}

func TestMoneyKeepsItsWorthAcrossCurrencies(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("models")
	p.click(".fold", "cheap")
	p.fill(field("models:cheap", "inputPrice"), "2")
	p.goTo("limits")
	p.fill(field("limits:caps", "dailyBudget"), "30")
	p.click(".fold", "Currency")
	change := func(name, value, question, answer string) {
		t.Helper()
		p.fill(field("limits:currency", name), value)
		p.asksFirst("limits:currency", question)
		p.answer(answer)
		p.see(card("limits:currency")+".notice.good", "Saved.")
	}
	p.fill(field("limits:currency", "currency"), "CNY")
	change("usdRate", "71", "are converted", "Convert")
	change("usdRate", "7.1", "from 71 to 7.1", "Convert")
	w.contains(w.config(), "runBudget: 14.2", "inputPrice: 7.1,")
	change("usdRate", "7", "from 7.1 to 7", "Keep the numbers")
	p.fill(field("limits:currency", "currency"), "HKD")
	p.holds(field("limits:currency", "usdRate"), "")
	change("usdRate", "7", "converted at 7 CNY = 7 HKD", "Convert")
	w.contains(w.config(), "runBudget: 14.2", "currency: HKD", "usdRate: 7\n")

	// A cap that was typed in dollars, or with another currency's sign, does not pass for Hong Kong's.
	p.asksFirst("limits:caps", "You entered: 30 USD · After saving: 30 HKD")
	p.answer("Go back")
	p.count(`[aria-busy="true"]`, 0)
	p.fill(field("limits:caps", "dailyBudget"), "¥30")
	p.enter()
	p.see("[aria-invalid] ~ .notes", "For a day (HKD): must be")
	p.fill(field("limits:caps", "dailyBudget"), "142")
	p.count(".notice.bad", 0) // the refusal ends with the edit
	p.fill(field("limits:caps", "dailyBudget"), "HK$ ３０")
	p.save("limits:caps", "limits:caps")
	w.contains(w.config(), "dailyBudget: 30\n")

	p.goTo("models")
	p.asksFirst("models:cheap", "You entered: 2 USD · After saving: 2 HKD")
	p.answer("Go back")

	// The way back to the dollar takes the saved rate, and offers no field for another.
	p.goTo("limits")
	p.see(card("limits:caps")+".summary", "HK$14.20")
	p.fill(field("limits:currency", "usdRate"), "9")
	p.fill(field("limits:currency", "currency"), "usd")
	p.count(field("limits:currency", "usdRate"), 0)
	change("currency", "USD", "converted at 7 HKD = 1 USD", "Convert")
	w.contains(w.config(), "runBudget: 2.02857")
	if strings.Contains(w.config(), "usdRate") {
		t.Errorf("a rate was left behind:\n%s", w.config())
	}

	w.configure("version: 1\n")
	p.returnToWindow()
	p.holds(field("limits:currency", "currency"), "USD")
	change("currency", "EUR", "nothing is converted", "Keep the numbers")
}

func TestNoChoiceChangesSilently(t *testing.T) {
	t.Parallel()
	elsewhere := scripted.Start(agreeable)
	t.Cleanup(elsewhere.Close)
	elsewhere.SetModels("writer")
	w := newWorld(t, team, agreeable)
	w.byHand("\nmodels:", "\n  - {id: other, baseUrl: "+elsewhere.URL+"/v1}\nmodels:")
	w.byHand("model: cheap, input", "model: cheap, extraBody: {stop: null, seed: 123456789012345}, input")
	p := w.open("models")
	p.click("#add", "")
	p.see("[role=option]", "writer")
	p.fill("#search", "writer")
	p.enter()
	p.holds(field("models:", "model"), "writer")
	p.holds(field("models:", "endpoint"), "local")

	p.click(".fold", "cheap")
	p.click(card("models:cheap")+"summary", "")
	shown := evaluate[string](p, element(field("models:cheap", "extraBody"), "")+".value")
	p.fill(field("models:cheap", "extraBody"), strings.Replace(shown, "{", `{"user": null,`, 1))
	p.save("models:cheap", "models:cheap")
	w.contains(w.config(), "user: null", "stop: null", "seed: 123456789012345")

	before := w.config()
	p.goTo("endpoints")
	p.click(".fold", "other")
	p.click("summary", "More options")
	p.fill(field("endpoints:other", "headers"), "X-Title")
	p.click("[type=submit]", "")
	p.see("[aria-invalid] ~ .notes", "needs a colon")
	p.fill(field("endpoints:other", "headers"), "X-Title: a\nx-title: b")
	p.click("[type=submit]", "")
	p.see("[aria-invalid] ~ .notes", "given twice")
	p.goTo("limits")
	p.fill(field("limits:caps", "runTokens"), "1.000")
	p.enter()
	p.see("[aria-invalid] ~ .notes", "Tokens for a run: has a point")
	p.fill(field("limits:caps", "runTokens"), "10⁶")
	p.enter()
	p.see("[aria-invalid] ~ .notes", "Tokens for a run: must be a finite number")
	if w.config() != before {
		t.Errorf("the file changed:\n%s", w.config())
	}
}

func TestARemovalTakesItsKeyAndSaysWhatItBreaks(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team+"settings: {mainModelId: unpriced}\n", agreeable)
	w.call("tri_config", object{"action": "set-endpoint", "id": "spare", "spec": object{"baseUrl": w.provider.URL, "apiKey": apiKey}})
	w.byHand(", gate: {reworkTo: draft}", "")
	p := w.open("endpoints")
	p.click(".fold", "spare")
	p.click("button", "Remove")
	p.see("dialog", "key is erased too")
	p.agree()
	p.see(".notice.info", "key was erased")
	if keys := w.read(w.home, "keys.json"); strings.Contains(keys, "triad.spare") {
		t.Errorf("the key is still stored: %s", keys)
	}

	p.goTo("models")
	p.click(".fold", "unpriced")
	p.click("button", "Remove")
	p.agree()
	p.see(".notice.bad", "used by “Main model”")
	p.see(".warnings", "set “Input price (USD)” and “Output price (USD)”")

	p.goTo("pipeline")
	p.click("button", "Move review earlier")
	p.see(".box:nth-of-type(2)", "review")
	p.click("button", "Move review earlier")
	p.see(card("pipeline:review")+".notice.warn", "tri_run cannot run these layers")
	p.click(".box", "draft")
	p.click(card("pipeline:draft")+"button", "Remove")
	p.agree()
	p.see(".notice.warn", "no execute or custom layer")
}

func TestNoKeyOrHeaderOutlivesItsEndpointUnseen(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	const id = "<b>spare<i>"
	w.call("tri_config", object{"action": "set-endpoint", "id": id, "spec": object{"baseUrl": w.provider.URL, "apiKey": apiKey}})
	w.configure(strings.Replace(team, `/v1"}`, `/v1", headers: {X-Token: hidden-value}}`, 1))
	p := w.open("endpoints")
	p.see(".notice.warn", "still stored under “"+id+"”")
	p.inspect("unused-key")
	p.click("#add", "")
	p.fill(field("endpoints:", "id"), id)
	p.fill(field("endpoints:", "baseUrl"), w.provider.URL)
	p.asksFirst("endpoints:", "Use the old key again?")
	p.answer("Go back")
	p.click(".notice button", "Erase key")
	p.agree()
	p.see(".notice.good", "erased")
	p.save("endpoints:", "endpoints:"+id)
	p.see(card("endpoints:"+id)+".badge", "no key")

	p.click(".fold", "Scripted provider")
	p.fill(field("endpoints:local", "baseUrl"), "http://127.0.0.1:1/v1")
	p.asksFirst("endpoints:local", "may hold a key: X-Token")
	p.answer("Go back")

	// An empty address is the vendor's own. Nothing is saved or sent here.
	w.byHand("{id: local,", "{id: local, preset: deepseek,")
	p.returnToWindow()
	p.with(field("endpoints:local", "baseUrl"), `e.value = ''; e.dispatchEvent(new Event('input'))`)
	p.asksFirst("endpoints:local", "may hold a key: X-Token")
	p.answer("Go back")

	// An agent program has no address and no headers, and its form has no fields to take them out by.
	p.click(card("endpoints:"+id)+"summary", "")
	p.choose(field("endpoints:"+id, "protocol"), "cli")
	p.fill(field("endpoints:"+id, "command"), "my-agent")
	p.asksFirst("endpoints:"+id, "saving clears them: “Base URL”")
	p.agree()
	p.see(card("endpoints:"+id)+".summary", "my-agent")
}

func TestAProjectIsAddedChangedAndRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("projects")
	p.click(".empty button", "Choose a folder")
	p.fill(field("projects:", "path"), "shop")
	p.enter()
	p.see("[aria-invalid] ~ .notes", "Folder: must be")
	path := "~/" + markup
	key := "projects:" + path
	p.fill(field("projects:", "path"), path)
	p.fill(field("projects:", "commands"), "pytest -k 'a, b'\n"+markup)
	p.fill(field("projects:", "sandbox.ports"), "5432，6379")
	p.choose(field("projects:", "sandbox.mode"), "off")
	p.asksFirst("projects:", "read your keys")
	p.agree()
	p.see(".notice.info", "applies nowhere yet")
	p.see(".badge", "unconfined")
	p.see(".summary", "pytest -k 'a, b' · "+markup)
	p.inspect("projects")

	// The consent was for that folder.
	p.fill(field(key, "path"), "~")
	p.asksFirst(key, "read your keys")
	p.answer("Go back")
	p.fill(field(key, "path"), path)

	p.choose(field(key, "sandbox.mode"), "")
	p.save(key, key)
	if config := w.config(); strings.Contains(config, "mode: ") || !strings.Contains(config, "- 6379") {
		t.Errorf("want the ports and no mode:\n%s", config)
	}

	// A slip in the folder is mended in place.
	p.fill(field(key, "path"), w.workspace)
	p.save(key, "projects:"+w.workspace)
	p.count(".card", 1)
	if project, err := w.other.Project(w.workspace); err != nil || len(project.Sandbox.Ports) != 2 {
		t.Errorf("want the project's two ports in its new folder, got %+v, %v", project, err)
	}

	// A project that closes the ports of Limits does not seem to inherit them.
	w.configure(team + "settings: {sandbox: {ports: [80]}}\n" + `projects: [{path: /a, commands: ["cd web\nnpm test"], sandbox: {ports: []}}]`)
	p.returnToWindow()
	p.click(".fold", "/a")
	p.see(field("projects:/a", "sandbox.ports")+`[placeholder=""]`, "")

	// A command of several lines stays one command.
	p.fill(field("projects:/a", "commands"), "cd web\nnpm run test")
	p.click("[type=submit]", "")
	p.see(".notice.bad", "would be split")
	p.fill(field("projects:/a", "commands"), "cd web\nnpm test\nmake")
	p.save("projects:/a", "projects:/a")
	w.contains(w.config(), `["cd web\nnpm test", make]`)
	p.click("button", "Remove")
	p.agree()
	p.see(".empty", "No projects yet")
}

func TestAnOutagesNoticeEndsWithIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("limits")
	p.fill(field("limits:caps", "runBudget"), "7")
	evaluate[bool](p, `window.realFetch = fetch, window.fetch = () => Promise.reject(new Error('down')), true`)
	p.enter()
	p.count(".notice.bad", 2)
	evaluate[bool](p, `window.fetch = realFetch, true`)
	p.count(".notice.bad", 0)
	p.save("limits:caps", "limits:caps")

	p.goTo("models")
	evaluate[bool](p, `window.fetch = () => Promise.reject(new Error('down')), true`)
	p.click("#add", "")
	p.see(".options", "not answering")
	evaluate[bool](p, `window.fetch = realFetch, true`)
	p.returnToWindow()
	p.see("[role=option]", "scripted")
}
