package api

// AskArgs are the arguments of tri_ask.
type AskArgs struct {
	Question string `json:"question" validate:"notblank,text"`
	Models   List   `json:"models,omitempty" validate:"max=8,dive,notblank"`
	Files    List   `json:"files,omitempty" validate:"dive,notblank"`
	// Explore is by default the prior's, else false.
	Explore *bool  `json:"explore,omitempty"`
	Prior   string `json:"prior,omitempty"`
	RunArgs
}

// AskResult is the result of tri_ask.
type AskResult struct {
	RunInfo
	// Answers are in the order of the models asked.
	Answers []Answer `json:"answers"`
}

// Answer is what one model said. Text stands beside Error when the answer was cut off.
type Answer struct {
	Model string `json:"model"`
	Text  string `json:"text"`
	Error string `json:"error,omitempty"`
	Spend
}
