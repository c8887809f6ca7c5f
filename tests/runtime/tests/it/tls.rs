//! Who may connect.

use crossfn_runtime_tests::{Authority, Client, Server};

use crate::{PROBE, assert_serves};

#[tokio::test]
async fn only_a_client_of_the_authority_is_served() {
    let server = Server::start(PROBE, &[]).await;
    let trusting = |identity| Some(Authority::usual().client_config(identity));
    for tls in [None, trusting(None), trusting(Some(Authority::other()))] {
        assert!(Client::connect(&server.address, tls).await.is_err());
    }
    server.process.logs("refused a connection").await;
    assert_serves(&server.connect().await).await;
}

#[tokio::test]
async fn insecure_wins_over_certificates() {
    let server =
        Server::start_with(PROBE, &["--tls-certs-dir=no-such"], &[("INSECURE", "1")]).await;
    assert_serves(&Client::connect(&server.address, None).await.unwrap()).await;
}

#[tokio::test]
async fn rotation_replaces_certificate_and_authority_and_keeps_connections() {
    let server = Server::start(PROBE, &[]).await;
    let before = server.connect().await;
    Authority::other().mount_for_server(server.folder.path());

    assert_serves(&server.connect_as(Authority::other()).await.unwrap()).await;
    let old_client = Authority::other().client_config(Some(Authority::usual()));
    assert!(Client::connect(&server.address, Some(old_client)).await.is_err());
    assert_serves(&before).await;
}

#[tokio::test]
async fn a_broken_set_keeps_the_last_good_one() {
    let server = Server::start(PROBE, &[]).await;
    let folder = server.folder.path();
    Authority::other().write_for_client(&folder.join("other"));
    let other_key = std::fs::read(folder.join("other/tls.key")).unwrap();
    let certificate = std::fs::read(folder.join("tls.crt")).unwrap();
    let cases: [(_, Option<&[u8]>, _); 5] = [
        ("tls.key", Some(&other_key), "tls.crt and tls.key are no usable pair"),
        ("tls.key", Some(&other_key[..500]), "tls.key holds no unencrypted private key"),
        ("tls.crt", Some(&certificate[..500]), "tls.crt is cut short"),
        ("ca.crt", Some(b""), "ca.crt holds no certificate"),
        ("ca.crt", None, "ca.crt: No such file"),
    ];
    for (name, content, complaint) in cases {
        Authority::usual().mount_for_server(folder);
        match content {
            Some(content) => std::fs::write(folder.join(name), content).unwrap(),
            None => std::fs::remove_file(folder.join(name)).unwrap(),
        }
        assert_serves(&server.connect().await).await;
        assert!(server.process.logs(complaint).await.contains("keeping the last good ones"));
    }
    Authority::other().mount_for_server(folder);
    assert_serves(&server.connect_as(Authority::other()).await.unwrap()).await;
}
