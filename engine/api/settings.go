package api

// Edit is a change of the config that the user makes, on the page or the command line. Beside
// tri_config's actions it takes set-project and remove-project, whose id is the project's path.
type Edit struct {
	ConfigArgs
	// Revision names the file that the user saw. If the file has changed since, the two are merged.
	Revision string `json:"revision,omitempty"`
	// Rescale makes a corrected usdRate convert the caps and the user's own prices as well.
	Rescale bool `json:"rescale,omitempty"`
}

// Edited says what an edit did. With clashes it did nothing; made again from Revision, it overwrites them.
type Edited struct {
	Summary string   `json:"summary"`
	Notes   []string `json:"notes,omitempty"`
	// ID is the entry's, which may have been made from its label.
	ID       string  `json:"id,omitempty"`
	Clashes  []Clash `json:"clashes,omitempty"`
	Revision string  `json:"revision,omitempty"`
}

// Clash is a value on which an edit and a change of the file disagree.
type Clash struct {
	Section string `json:"section"`
	ID      string `json:"id"`
	Field   string `json:"field"`
	// File is the value now, Typed is what the edit meant, and Saved is what a save would leave. "" is none.
	File  string `json:"file"`
	Typed string `json:"typed"`
	Saved string `json:"saved"`
}

// Present is a clash's value for an entry or a group of fields that is there.
const Present = "{…}"

// Project is what applies in one folder.
type Project struct {
	// Dir is the folder that was asked about.
	Dir string `json:"dir"`
	// Path is the project's entry in the config, and Folder is where its commands run. Both are empty without one.
	Path          string   `json:"path"`
	Folder        string   `json:"folder"`
	Commands      []string `json:"commands"`
	FixCommands   []string `json:"fixCommands"`
	KnownFailures []string `json:"knownFailures"`
	// Sandbox is settings.sandbox with the project's own settings laid over it.
	Sandbox ProjectSandbox `json:"sandbox"`
	// Suggested are the test commands that the manifests in Dir point to.
	Suggested []string `json:"suggested"`
}

// ProjectSandbox says how a project's commands are confined. The values of its variables are hidden.
type ProjectSandbox struct {
	Mode         string   `json:"mode"`
	Network      bool     `json:"network"`
	Ports        []int    `json:"ports"`
	ReadPaths    []string `json:"readPaths"`
	Env          []string `json:"env"`
	Shell        string   `json:"shell"`
	TimeoutMs    int      `json:"timeoutMs"`
	MaxProcesses int      `json:"maxProcesses"`
	MaxMemoryMB  int      `json:"maxMemoryMb"`
}
