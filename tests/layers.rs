//! Code depends one way only: on the groups above its own in `lib.rs`, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A module's or an item's path from the crate's root.
type Route = Vec<String>;

struct Module {
    /// Its tokens, without comments and unit tests.
    code: Vec<String>,
    /// Each path that it names, and whether that is a re-export.
    paths: Vec<(Route, bool)>,
}

impl Module {
    fn defines(&self, name: &str) -> bool {
        let keywords = ["struct", "enum", "trait", "type", "fn", "const", "use"];
        let is_item = |pair: &[String]| keywords.contains(&&*pair[0]) && pair[1] == name;
        let mut depth = 0;
        self.code.windows(2).any(|pair| {
            depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
            depth == 0 && is_item(pair)
        })
    }
}

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || first == '_')
}

fn tokens(text: &str) -> Vec<String> {
    let lines = text
        .lines()
        .take_while(|line| !line.starts_with("mod tests {"));
    let mut tokens: Vec<String> = Vec::new();
    for line in lines.map(|line| line.split("//").next().unwrap()) {
        let mut in_word = false;
        for character in line.replace("::", "∷").chars() {
            let token = character.to_string();
            match tokens.last_mut() {
                Some(word) if in_word && is_word(&token) => word.push(character),
                _ if character.is_whitespace() => {}
                _ => tokens.push(token.clone()),
            }
            in_word = is_word(&token);
        }
    }
    tokens
}

/// The paths of the tree that starts at `at`, such as `a::{b, c::d}`.
fn expand(code: &[String], at: &mut usize, mut path: Route, found: &mut Vec<Route>) {
    while is_word(&code[*at]) || code[*at] == "*" {
        path.push(code[*at].clone());
        *at += 1;
        if code[*at] != "∷" {
            return found.push(path);
        }
        *at += 1;
    }
    if code[*at] != "{" {
        return found.push(path);
    }
    while code[*at] != "}" {
        *at += 1;
        if is_word(&code[*at]) {
            expand(code, at, path.clone(), found);
        }
    }
    *at += 1;
}

fn read_module(file: &Path) -> Module {
    let code = tokens(&fs::read_to_string(file).unwrap());
    let (mut paths, mut at) = (Vec::new(), 0);
    while at + 1 < code.len() {
        let is_reexport = at > 1 && code[at - 1] == "use" && ["pub", ")"].contains(&&*code[at - 2]);
        if !is_reexport && (!is_word(&code[at]) || code[at + 1] != "∷") {
            at += 1;
            continue;
        }
        let mut found = Vec::new();
        expand(&code, &mut at, Route::new(), &mut found);
        paths.extend(found.into_iter().map(|path| (path, is_reexport)));
    }
    Module { code, paths }
}

struct Crate(BTreeMap<Route, Module>);

impl Crate {
    fn read() -> Self {
        let (mut modules, mut folders) = (BTreeMap::new(), vec![(source(), Route::new())]);
        while let Some((folder, route)) = folders.pop() {
            for path in fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
                let own = [&route[..], std::slice::from_ref(&name)].concat();
                match &*name {
                    _ if path.is_dir() => folders.push((path, own)),
                    "lib" | "mod" => _ = modules.insert(route.clone(), read_module(&path)),
                    "tests" => {}
                    _ => _ = modules.insert(own, read_module(&path)),
                }
            }
        }
        Self(modules)
    }

    /// The module that defines what `path` names in `module`. `None` if that is not ours.
    fn resolve(&self, module: &Route, path: &[String]) -> Option<Route> {
        let mut place = module.clone();
        for (at, name) in path.iter().enumerate() {
            let child = [&place[..], std::slice::from_ref(name)].concat();
            match &**name {
                "crate" => place.clear(),
                "super" => _ = place.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => place = child,
                _ if at == 0 => return None,
                _ => {
                    let imports = self.0[&place].paths.iter().map(|(path, _)| path);
                    let mut imports = imports.filter(|other| other.last() == Some(name));
                    let import = imports.find(|other| (&place, &other[..]) != (module, path));
                    return import
                        .and_then(|other| self.resolve(&place, other))
                        .or_else(|| self.exporter(&place, name))
                        .or(Some(place));
                }
            }
        }
        Some(place)
    }

    /// The module that defines `name`, if `module` does or re-exports it, perhaps with a `*`.
    fn exporter(&self, module: &Route, name: &str) -> Option<Route> {
        if self.0[module].defines(name) {
            return Some(module.clone());
        }
        let mut reexports = self.0[module]
            .paths
            .iter()
            .filter(|(_, is_reexport)| *is_reexport);
        reexports.find_map(|(path, _)| match path.split_last()? {
            (last, inner) if last == "*" || last == name => {
                self.exporter(&self.resolve(module, inner)?, name)
            }
            _ => None,
        })
    }

    /// Each module, with every other whose items it uses.
    fn uses(&self) -> BTreeSet<(Route, Route)> {
        let mut uses = BTreeSet::new();
        for (user, module) in &self.0 {
            let used = module.paths.iter().filter(|(_, is_reexport)| !is_reexport);
            let used = used.filter_map(|(path, _)| self.resolve(user, path));
            let others = used.filter(|used| used != user && !used.is_empty());
            uses.extend(others.map(|used| (user.clone(), used)));
        }
        uses.retain(|(user, _)| !user.is_empty());
        uses
    }
}

fn route(path: &str) -> Route {
    path.split("::").map(String::from).collect()
}

#[test]
fn uses_are_traced_through_reexports() {
    let uses = Crate::read().uses();
    assert!(uses.contains(&(route("fit::fitter"), route("learner::contract::task"))));
    assert!(uses.contains(&(route("learner::tree"), route("learner::tree::solver"))));
    assert!(uses.contains(&(route("fit::fitter"), route("model::link::fitted"))));
}

#[test]
fn each_module_uses_only_the_groups_above_its_own() {
    let root = fs::read_to_string(source().join("lib.rs"))
        .unwrap()
        .replace('\r', "");
    let mut groups = BTreeMap::new();
    for (group, text) in root.split("\n\n").enumerate() {
        let declared = text.lines().filter_map(|line| {
            line.trim_start_matches("pub ")
                .strip_prefix("mod ")?
                .strip_suffix(';')
        });
        groups.extend(declared.map(|module| (module, group)));
    }
    for (user, used) in Crate::read().uses() {
        assert!(
            groups[&*used[0]] <= groups[&*user[0]],
            "{user:?} uses {used:?}"
        );
    }
}

#[test]
fn no_folder_has_a_circle() {
    // Between two files, what counts is the pair of entries of their nearest shared folder.
    let entries = |(user, used): (Route, Route)| {
        let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
        let entry = |route: Route| {
            route
                .into_iter()
                .take(shared + 1)
                .collect::<Vec<_>>()
                .join("::")
        };
        (entry(user), entry(used))
    };
    // An open trait's `structure()` gives an enum of its built-in types, which implement the trait.
    let lists_built_in_types = |(user, _): &(Route, Route)| {
        [
            "model::structure",
            "model::link::model",
            "model::step::erased",
        ]
        .contains(&&*user.join("::"))
    };
    let mut uses = Crate::read().uses();
    uses.retain(|it| !lists_built_in_types(it));
    let mut uses: BTreeSet<_> = uses.into_iter().map(entries).collect();
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
        let before = uses.len();
        uses.retain(|(a, b)| used.contains(a) && users.contains(b));
        if uses.len() == before {
            break;
        }
    }
    assert!(uses.is_empty(), "circles among {uses:?}");
}

#[test]
fn each_solver_is_private_to_its_learner() {
    for (user, used) in Crate::read().uses() {
        if let Some(depth) = used.iter().position(|name| name == "solver") {
            assert!(user.starts_with(&used[..depth]), "{user:?} uses {used:?}");
        }
    }
}

#[test]
fn prediction_and_fitting_never_name_a_learner() {
    for (user, used) in Crate::read().uses() {
        let chain_code = [
            "model",
            "fit::fitter",
            "fit::orderer",
            "fit::order",
            "fit::estimator",
        ];
        let is_generic = chain_code.iter().any(|it| user.starts_with(&route(it)));
        let is_a_learner = used[0] == "learner" && !used.starts_with(&route("learner::contract"));
        assert!(!is_generic || !is_a_learner, "{user:?} uses {used:?}");
    }
}

#[test]
fn only_compat_names_linfa_and_only_parallel_names_rayon() {
    for (route, module) in Crate::read().0 {
        for (name, user) in [("linfa", "compat"), ("rayon", "parallel")] {
            let is_named = module.code.windows(2).any(|pair| pair == [name, "∷"]);
            assert!(!is_named || route[0] == user, "{route:?} names {name}");
        }
    }
}
