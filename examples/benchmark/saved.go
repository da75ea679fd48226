package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const trialVersion = 1

// readTrials returns the trials that a folder holds. A run may be adding to it meanwhile.
func readTrials(folder string) ([]trial, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var trials []trial
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		saved, err := readTrial(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		trials = append(trials, saved)
	}
	return trials, nil
}

func readTrial(path string) (saved trial, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return saved, err
	}
	switch err := json.Unmarshal(data, &saved); {
	case saved.Version > trialVersion:
		return saved, errors.New("a newer benchmark saved this trial; use that one to read it")
	case err != nil || saved.Version < 1:
		return saved, errors.New("this is not a saved trial; move it out of the folder")
	}
	return saved, nil
}

// saveTrial gives the file its name last, so that a run stopped at any moment leaves no half of a trial.
func saveTrial(path string, t trial) error {
	data, err := json.MarshalIndent(t, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".partial", append(data, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".partial", path)
}
