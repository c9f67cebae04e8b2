package azure

import (
	"testing"

	"statvet/internal/storage/remote"
)

func TestEndpointsAreAzuresOwn(t *testing.T) {
	for host, want := range map[string]string{
		"lake.dfs.core.windows.net": "https://lake.blob.core.windows.net", "lake.blob.core.chinacloudapi.cn": "https://lake.blob.core.chinacloudapi.cn",
		"lake.dfs.core.windows.net.example": "", "lake.example": "", "lake": "",
	} {
		if got, err := (account{name: "lake", host: host}).endpoint(); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: %q, %v", host, got, err)
		}
	}
}

func TestAnAccountTakesOnlyItsOwnSettings(t *testing.T) {
	const other = "AccountName=lake2;AccountKey=a2V5"
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", other)
	t.Setenv("AZURE_STORAGE_ACCOUNT", "lake2")
	t.Setenv("AZURE_STORAGE_KEY", "a2V5")
	p := remote.Properties{connectionKey: other, sasKey + ".lake2": "sig=s", nameKey: "lake2", sharedKey: "a2V5"}
	lake, lake2 := account{"lake", "lake.dfs.core.windows.net"}, account{"lake2", "lake2.dfs.core.windows.net"}
	if lake.fromProperties(p) != (access{}) || lake.fromEnvironment() != (access{}) {
		t.Errorf("got %+v and %+v", lake.fromProperties(p), lake.fromEnvironment())
	}
	if got := lake2.fromProperties(p); got != (access{connection: other, sas: "sig=s", key: "a2V5"}) {
		t.Errorf("got %+v", got)
	}
}
