package policy

import (
	"encoding/xml"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// mavenSettings is the part of settings.xml that says where artifacts came from. Maven refuses a
// cached one from a repository that it does not know. Servers, proxies and properties are left out,
// since they hold the credentials.
type mavenSettings struct {
	XMLName         xml.Name          `xml:"settings"`
	LocalRepository string            `xml:"localRepository,omitempty"`
	Offline         string            `xml:"offline,omitempty"`
	PluginGroups    []string          `xml:"pluginGroups>pluginGroup"`
	Mirrors         []mavenRepository `xml:"mirrors>mirror"`
	Profiles        []struct {
		ID           string            `xml:"id,omitempty"`
		Active       string            `xml:"activation>activeByDefault,omitempty"`
		Repositories []mavenRepository `xml:"repositories>repository"`
		Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
	} `xml:"profiles>profile"`
	ActiveProfiles []string `xml:"activeProfiles>activeProfile"`
}

type mavenRepository struct {
	ID       string       `xml:"id,omitempty"`
	MirrorOf string       `xml:"mirrorOf,omitempty"`
	URL      mavenAddress `xml:"url"`
}

type mavenAddress string

// MarshalText leaves out the user, the password and the query.
func (a mavenAddress) MarshalText() ([]byte, error) {
	address, _, _ := strings.Cut(strings.TrimSpace(string(a)), "?")
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		address = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	return []byte(address), nil
}

func (p *Plan) showMaven() {
	file := filepath.Join(p.Home, ".m2", "settings.xml")
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(readSmall(file), "\ufeff")))
	decoder.CharsetReader = charset.NewReaderLabel
	var settings mavenSettings
	if decoder.Decode(&settings) != nil {
		return
	}
	p.show(strings.NewReplacer("${user.home}", p.Home, "${env.HOME}", p.Home).Replace(strings.TrimSpace(settings.LocalRepository)), Shown)
	if !slices.Contains(p.named, Resolve(file)) {
		p.Covers[file], _ = xml.Marshal(settings) // It holds only strings.
	}
}
