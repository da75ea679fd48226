package config

import (
	"reflect"
	"slices"
	"strings"
)

// Settings holds plain values, with every default filled in. A budget or token cap of 0 is off.
type Settings struct {
	MaxRounds          int      `yaml:"maxRounds" json:"maxRounds" validate:"min=0,max=10"`
	TimeoutMs          int      `yaml:"timeoutMs" json:"timeoutMs" validate:"min=1,max=2000000000"`
	RunTimeoutMs       int      `yaml:"runTimeoutMs" json:"runTimeoutMs" validate:"min=1,max=2000000000"`
	WaitSeconds        int      `yaml:"waitSeconds" json:"waitSeconds" validate:"min=0,max=86400"`
	InlineBytes        int      `yaml:"inlineBytes" json:"inlineBytes" validate:"min=256,max=16777216"`
	MaxOutputTokens    int      `yaml:"maxOutputTokens" json:"maxOutputTokens" validate:"min=1,tokens"`
	Agents             bool     `yaml:"agents" json:"agents"`
	WorkerModelID      string   `yaml:"workerModelId" json:"workerModelId"`
	MainModelID        string   `yaml:"mainModelId" json:"mainModelId"`
	QualityRetries     int      `yaml:"qualityRetries" json:"qualityRetries" validate:"min=0,max=3"`
	AutoVerify         bool     `yaml:"autoVerify" json:"autoVerify"`
	IndependentTests   bool     `yaml:"independentTests" json:"independentTests"`
	MaxParallel        int      `yaml:"maxParallel" json:"maxParallel" validate:"min=1,max=1024"`
	MaxSteps           int      `yaml:"maxSteps" json:"maxSteps" validate:"min=1,max=10000"`
	RunBudget          float64  `yaml:"runBudget" json:"runBudget" validate:"amount"`
	DailyBudget        float64  `yaml:"dailyBudget" json:"dailyBudget" validate:"amount"`
	SessionBudget      float64  `yaml:"sessionBudget" json:"sessionBudget" validate:"amount"`
	FinalReviewReserve float64  `yaml:"finalReviewReserve" json:"finalReviewReserve" validate:"amount"`
	RunTokens          int64    `yaml:"runTokens" json:"runTokens" validate:"min=0"`
	DailyTokens        int64    `yaml:"dailyTokens" json:"dailyTokens" validate:"min=0"`
	DailyCLIRuns       int      `yaml:"dailyCliRuns" json:"dailyCliRuns" validate:"min=0"`
	Currency           string   `yaml:"currency" json:"currency" text:"upper" validate:"currency"`
	USDRate            float64  `yaml:"usdRate" json:"usdRate" validate:"amount"`
	TimeZone           string   `yaml:"timeZone" json:"timeZone" validate:"omitempty,timezone"`
	HistoryLimit       int      `yaml:"historyLimit" json:"historyLimit" validate:"min=1"`
	Language           string   `yaml:"language" json:"language" text:"lower" validate:"oneof=auto en zh"`
	FetchHosts         []string `yaml:"fetchHosts" json:"fetchHosts" text:"lower" validate:"dive,host"`
	Sandbox            Sandbox  `yaml:"sandbox" json:"sandbox"`
}

// Sandbox says how commands are confined.
type Sandbox struct {
	Mode    string `yaml:"mode" json:"mode" text:"lower" validate:"oneof=auto copy off"`
	Network bool   `yaml:"network" json:"network"`
	// Ports are those of this machine's loopback that commands may reach while the network is closed.
	Ports     []int    `yaml:"ports" json:"ports" validate:"max=64,dive,min=1,max=65535"`
	ReadPaths []string `yaml:"readPaths" json:"readPaths" validate:"dive,required"`
	// Env entries are NAME, which passes the server's value on, or NAME=value.
	Env       []string `yaml:"env" json:"env" text:"pairs" validate:"dive,assignment"`
	Shell     string   `yaml:"shell" json:"shell" text:"lower" validate:"oneof=auto bash powershell cmd"`
	TimeoutMs int      `yaml:"timeoutMs" json:"timeoutMs" validate:"min=1,max=2000000000"`
	// MaxProcesses and MaxMemoryMB bound a command with all that it starts. At 0 the sandbox chooses the memory.
	MaxProcesses int `yaml:"maxProcesses" json:"maxProcesses" validate:"min=1,max=4000000"`
	MaxMemoryMB  int `yaml:"maxMemoryMb" json:"maxMemoryMb" validate:"min=0,max=100000000"`
}

// Origin has the fields of sandbox.Origin.
type Origin struct{ Hide, Show, Env []string }

// DefaultSettings returns the settings of a home without a file.
func DefaultSettings() Settings {
	return Settings{
		MaxRounds: 2, TimeoutMs: 120_000, RunTimeoutMs: 3_600_000, WaitSeconds: 45, InlineBytes: 10_000,
		MaxOutputTokens: 8192, Agents: true, QualityRetries: 1, AutoVerify: true, MaxParallel: 3, MaxSteps: 40,
		RunBudget: 2, DailyBudget: 20, RunTokens: 2_000_000, DailyTokens: 20_000_000, DailyCLIRuns: 100,
		Currency: "USD", HistoryLimit: 200, Language: "auto", IndependentTests: true,
		Sandbox: Sandbox{Mode: "auto", Shell: "auto", TimeoutMs: 600_000, MaxProcesses: 1024},
	}
}

func (s Settings) clone() Settings {
	s.FetchHosts = slices.Clone(s.FetchHosts)
	s.Sandbox.ReadPaths = slices.Clone(s.Sandbox.ReadPaths)
	s.Sandbox.Ports = slices.Clone(s.Sandbox.Ports)
	s.Sandbox.Env = slices.Clone(s.Sandbox.Env)
	return s
}

// equal takes an empty list and an absent one for the same.
func (s Sandbox) equal(other Sandbox) bool {
	lists := slices.Equal(s.Ports, other.Ports) && slices.Equal(s.ReadPaths, other.ReadPaths) &&
		slices.Equal(s.Env, other.Env)
	s.Ports, s.ReadPaths, s.Env = other.Ports, other.ReadPaths, other.Env
	return lists && reflect.DeepEqual(s, other)
}

func (s *Sandbox) hideValues() {
	for i, assignment := range s.Env {
		if name, _, hasValue := strings.Cut(assignment, "="); hasValue {
			s.Env[i] = name + "=" + Masked
		}
	}
}
