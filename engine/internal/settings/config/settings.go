package config

import "slices"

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
	Mode      string   `yaml:"mode" json:"mode" text:"lower" validate:"oneof=auto copy off"`
	Network   bool     `yaml:"network" json:"network"`
	ReadPaths []string `yaml:"readPaths" json:"readPaths" validate:"dive,required"`
	// Env entries are NAME, which passes the server's value on, or NAME=value.
	Env       []string `yaml:"env" json:"env" text:"pairs" validate:"dive,assignment"`
	TimeoutMs int      `yaml:"timeoutMs" json:"timeoutMs" validate:"min=1,max=2000000000"`
}

// DefaultSettings returns the settings of a home without a file.
func DefaultSettings() Settings {
	return Settings{
		MaxRounds: 2, TimeoutMs: 120_000, RunTimeoutMs: 3_600_000, WaitSeconds: 45, InlineBytes: 10_000,
		MaxOutputTokens: 8192, Agents: true, QualityRetries: 1, AutoVerify: true, MaxParallel: 3, MaxSteps: 40,
		RunBudget: 2, DailyBudget: 20, RunTokens: 2_000_000, DailyTokens: 20_000_000, DailyCLIRuns: 100,
		Currency: "USD", HistoryLimit: 200, Language: "auto",
		Sandbox: Sandbox{Mode: "auto", TimeoutMs: 600_000},
	}
}

func (s Settings) clone() Settings {
	s.FetchHosts = slices.Clone(s.FetchHosts)
	s.Sandbox.ReadPaths = slices.Clone(s.Sandbox.ReadPaths)
	s.Sandbox.Env = slices.Clone(s.Sandbox.Env)
	return s
}

func (s Sandbox) equal(other Sandbox) bool {
	return s.Mode == other.Mode && s.Network == other.Network && s.TimeoutMs == other.TimeoutMs &&
		slices.Equal(s.ReadPaths, other.ReadPaths) && slices.Equal(s.Env, other.Env)
}
