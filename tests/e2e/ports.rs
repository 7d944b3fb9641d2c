//! A paired browser's address keeps leading to the daemon, or doctor says that it does not.

use crate::support::*;

fn address(namespace: &Namespace, home: &Home) -> String {
    let mut doctor = namespace.reins(home, &["doctor", "--json"]);
    finding(&Process::start(doctor.env("SSL_CERT_FILE", home.join("cert.pem"))).finish().stdout, "address")
}

#[test]
fn a_port_that_was_busy_for_one_start_strands_no_browser() {
    let home = Home::new();
    let namespace = Namespace::new(&home);
    let serve = || Daemon::start(&mut namespace.reins(&home, &["serve"]));
    let daemon = serve();
    namespace.pair_browser(&home, &["--url", "http://localhost:7777"]);
    Sshd::start(&home, &[]).pair_app(&home);
    let allows =
        |port: u16| home.read(".ssh/authorized_keys").contains(&format!("permitopen=\"127.0.0.1:{port}\""));
    drop(daemon);

    let stranger = namespace.occupy(&home, "127.0.0.1", 7777);
    let daemon = serve();
    let spare = daemon.port;
    let finding = address(&namespace, &home);
    assert!(finding.starts_with("broken") && finding.contains("leads to port 7777"), "{finding}");
    assert!(allows(spare) && !allows(7777));
    namespace.pair_browser(&home, &["--url", &format!("http://localhost:{spare}")]);

    let both_work = || {
        assert!([7777, spare].iter().all(|&port| namespace.serves_app(&home, port) && allows(port)));
        assert!(address(&namespace, &home).lines().all(|line| line.starts_with("ok")));
    };
    drop(stranger);
    until("the daemon to take its port back", || allows(7777));
    both_work();
    drop(daemon);
    let daemon = serve();
    assert_eq!(daemon.port, 7777);
    both_work();
}

#[test]
fn doctor_asks_a_proxy_for_the_daemon() {
    let home = Home::new();
    let namespace = Namespace::new(&home);
    let _daemon = Daemon::start(&mut namespace.reins(&home, &["serve"]));
    let places = ["good", "wrong", "guarded"].map(|path| format!("https://localhost/{path}"));
    for url in places.iter().map(String::as_str).chain(["https://localhost:444"]) {
        namespace.pair_browser(&home, &["--url", url]);
    }
    let temporary =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path .;"));
    let config = format!(
        "user root; daemon off; master_process off; pid pid; events {{}}
        http {{ access_log off; {}
            server {{ listen 443 ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
                location /good/ {{ proxy_pass http://127.0.0.1:7777/; }}
                location /wrong/ {{ proxy_pass http://127.0.0.1:7778/; }}
                location /guarded/ {{ return 403; }} }} }}",
        temporary.concat()
    );
    home.write("nginx.conf", config);
    namespace.shell(
        &home,
        "cd && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
         -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem",
    );
    let nginx = ["nginx", "-e", "stderr", "-p", home.path().to_str().unwrap(), "-c", "nginx.conf"];
    let _nginx = Process::start(&mut namespace.command(&home, &nginx));
    until("nginx", || home.join("pid").exists());

    let findings = address(&namespace, &home);
    let expected = [
        ("ok", "daemon answers"),
        ("warning", "HTTP 403"),
        ("broken", "HTTP 502"),
        ("broken", "nothing listens"),
    ];
    assert_eq!(findings.lines().count(), expected.len(), "{findings}");
    for (line, (level, detail)) in findings.lines().zip(expected) {
        assert!(line.starts_with(level) && line.contains(detail) && !line.contains("/good"), "{findings}");
    }
}
