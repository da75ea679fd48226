package workspace

import (
	"path"
	"path/filepath"
	"strings"
)

// IsSecret reports whether a path names a file that usually holds keys, in any letter case.
func IsSecret(file string) bool {
	dir, name := path.Split(strings.ToLower(filepath.ToSlash(file)))
	name = plainName(name)
	return isEnvFile(name) || isSecretName(name) || isSecretIn(path.Base(dir), name) ||
		strings.Contains("/"+dir, "/.ssh/") || strings.Contains("/"+dir, "/.gnupg/")
}

// plainName drops what Windows ignores in a name: trailing dots and spaces, and a stream.
func plainName(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return strings.TrimRight(name, ". ")
}

func isEnvFile(name string) bool {
	ext := path.Ext(name)
	if ext != ".env" && !strings.HasPrefix(name, ".env.") && !strings.HasPrefix(name, ".env-") &&
		!strings.HasPrefix(name, ".env_") && !strings.HasPrefix(name, ".dev.vars") && name != ".env~" {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		switch word {
		case "example", "sample", "template", "dist":
			return false
		}
	}
	return true
}

func isSecretName(name string) bool {
	switch name {
	case ".envrc", ".flaskenv", ".mcp.json", "claude_desktop_config.json", "mcp_config.json",
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
		".dockercfg", ".vault-token",
		".s3cfg", ".my.cnf", ".secrets", "kubeconfig", "credentials", ".credentials",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk":
		return true
	}
	ext := path.Ext(name)
	stem := strings.TrimPrefix(strings.TrimSuffix(name, ext), ".")
	switch ext {
	case ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfstate":
		return true
	case ".json", ".yaml", ".yml", ".toml", ".ini":
		return stem == "credentials" || stem == "secrets" || strings.HasSuffix(stem, "_credentials") ||
			strings.HasPrefix(stem, "client_secret") || stem == "service-account" && ext == ".json"
	}
	return strings.HasSuffix(name, ".tfstate.backup")
}

// isSecretIn knows the ordinary names that tools keep keys under in a folder of their own.
func isSecretIn(folder, name string) bool {
	switch folder {
	case ".cursor", ".vscode", ".roo":
		return name == "mcp.json"
	case ".claude":
		return name == "settings.local.json"
	case ".codex":
		return name == "auth.json" || name == "config.toml"
	case ".gemini":
		return name == "settings.json" || name == "oauth_creds.json"
	case ".docker":
		return name == "config.json"
	case ".kube":
		return name == "config"
	}
	return false
}
