// Package config reads statvet's YAML files.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"statvet/internal/textfile"
	"statvet/scoring"
)

// ReadPolicy reads a scoring policy. What the file leaves out keeps its default.
func ReadPolicy(path string) (scoring.Policy, error) {
	policy := scoring.DefaultPolicy()
	if err := decodeFile(path, &policy); err != nil {
		return policy, err
	}
	if err := policy.Validate(); err != nil {
		return policy, fmt.Errorf("%s: %w", path, err)
	}
	return policy, nil
}

// decodeFile decodes a YAML file over the defaults in target. Unknown keys and a
// second document are errors.
func decodeFile(path string, target any) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(target); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	var rest any
	if err := decoder.Decode(&rest); rest != nil || err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: holds a second YAML document after \"---\"; keep one", path)
	}
	return nil
}
