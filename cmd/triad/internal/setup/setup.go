// Package setup is `triad init`. It changes the config only through tri_config, so each step is
// checked, keeps the user's comments, and can be taken again.
package setup

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
	"triad/engine/api"
)

// Choices are the answers that flags gave.
type Choices struct {
	Vendor, BaseURL, Protocol, ID               string
	Model, PlanModel, ExecuteModel, ReviewModel string
	Host                                        string
	Programs, NoTest                            bool
}

// Guide takes one person, or one set of flags, through the set-up.
type Guide struct {
	Choices
	// Person is nil when there is no terminal to ask at.
	Person  *ask.Person
	Out     io.Writer
	Hosts   []string
	Call    func(tool string, arguments, result any) error
	ReadKey func(prompt string) (string, error)
	Install func(host string, out io.Writer) error
	// Unconfine lets one folder's commands run without a sandbox. It is set only on a system that has none.
	Unconfine func(dir string) error

	config  config
	presets []preset
}

// Summary is what was set up. When a model failed its test, OK is false and the layers are as they were.
type Summary struct {
	OK       bool              `json:"ok"`
	Path     string            `json:"path"`
	Endpoint string            `json:"endpoint"`
	Team     map[string]string `json:"team"`
	Tests    []api.ModelHealth `json:"tests"`
	// Verifier says who reads the worker's changes, or that nobody does.
	Verifier string `json:"verifier,omitempty"`
	Host     string `json:"host,omitempty"`
}

func (o Summary) String() string {
	if !o.OK {
		return "A model failed its test, so the layers are as they were. " +
			"Mend the key, the login or the model's name, and run `triad init` again."
	}
	var rows [][]string
	for _, kind := range kinds() {
		if model := o.Team[kind]; model != "" {
			rows = append(rows, []string{"  " + kind, show.Line(model)})
		}
	}
	text := "Saved in " + o.Path + ":\n" + show.Table(rows) +
		"Verifier: " + show.Line(o.Verifier) + ".\nTry it: triad run \"Write a haiku about rain\"\n"
	if o.Host == "" {
		text += "To use it from an agent host: triad install HOST\n"
	}
	return text
}

// Run takes every step.
func (g *Guide) Run() (Summary, error) {
	g.Host = strings.ToLower(strings.TrimSpace(g.Host))
	if g.Host != "" && g.Host != noHost && !slices.Contains(g.Hosts, g.Host) {
		return Summary{}, fmt.Errorf("--host %.40q is unknown; use one of %s", g.Host, strings.Join(g.Hosts, ", "))
	}
	outcome, err := g.makeTeam()
	if err != nil || !outcome.OK {
		return outcome, err
	}
	var roles api.TeamRoles
	if err := g.Call("team_roles", struct{}{}, &roles); err != nil {
		return outcome, err
	}
	outcome.Verifier = roles.Verifier
	if err := g.offerUnconfined(); err != nil {
		return outcome, err
	}
	outcome.Host, err = g.register()
	g.say("")
	return outcome, err
}

func (g *Guide) makeTeam() (Summary, error) {
	var known struct{ Presets []preset }
	if err := cmp.Or(g.load(), g.Call("tri_config", api.ConfigArgs{Action: "presets"}, &known)); err != nil {
		return Summary{}, err
	}
	g.presets = known.Presets
	wanted, err := g.wantsPrograms()
	if err != nil {
		return Summary{}, err
	}
	if wanted {
		return g.staffWithPrograms()
	}
	if err := g.connect(); err != nil {
		return Summary{}, err
	}
	return g.staff()
}

// offerUnconfined asks for the consent without which no command runs where there is no sandbox.
func (g *Guide) offerUnconfined() error {
	if g.Unconfine == nil {
		return nil
	}
	g.say("\nThis system has no sandbox, "+
		"so triad runs a project's tests only once you allow them to run unconfined.\n%s", show.Unconfined)
	const later = "To allow it for a project, run this in its folder: triad project --unconfined"
	if g.Person == nil {
		g.say(later)
		return nil
	}
	answer, err := g.Person.Choose("Allow it for one project now (yes, no)", []string{"yes", "no", "y", "n"}, "no")
	if err != nil || !strings.HasPrefix(answer, "y") {
		g.say(later)
		return err
	}
	for {
		// No folder is suggested, since a terminal opens in the home folder, which would cover every project.
		dir, err := g.Person.Line("The project's folder", "")
		if err != nil {
			return err
		}
		err = g.Unconfine(strings.Trim(dir, `"`))
		if err == nil {
			return nil
		}
		g.say("%v", err)
	}
}

const noHost = "none"

func (g *Guide) register() (host string, err error) {
	host = g.Host
	if host == "" && g.Person != nil {
		g.Person.List("Hosts:", g.Hosts)
		host, err = g.Person.Choose("Register triad in", append(slices.Clone(g.Hosts), noHost), noHost)
		if err != nil {
			return "", err
		}
	}
	if cmp.Or(host, noHost) == noHost {
		return "", nil
	}
	return host, g.Install(host, g.Out)
}

func (g *Guide) say(format string, args ...any) {
	fmt.Fprintln(g.Out, show.Safe(fmt.Sprintf(format, args...)))
}
