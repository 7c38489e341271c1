//! What each table holds, and the published figures.

use clap::ValueEnum;

use crate::data::DataSet;
use crate::results::Figure;

const LIU_TSANG: Published = Published(include_str!("published/liu-tsang-example-f1.csv"));
const CCNET_ACCURACY: Published = Published(include_str!("published/ccnet-subset-accuracy.csv"));
const CCNET_FEATURES: Published = Published(include_str!("published/ccnet-selected-features.csv"));

const ORDERS: [&str; 4] = ["cc", "cc-greedy", "cc-dp", "cc-exact"];
/// Those on which five exact searches take seconds.
const ORDER_DATA: [&str; 8] = [
    "music",
    "yeast",
    "scene",
    "flags",
    "medical",
    "cal500",
    "genbase",
    "langlog_10",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Study {
    /// Example, Macro and Micro F1 on Liu & Tsang's data.
    LiuTsang,
    /// Subset accuracy and selected features on the data of the CCnet slides.
    Ccnet,
    /// Whether an order of lower margin cost scores better.
    Order,
}

/// The rows and columns that a study's tables share.
pub(crate) struct Plan {
    pub(crate) study: Study,
    pub(crate) data: Vec<DataSet>,
    pub(crate) methods: Vec<&'static str>,
}

impl Study {
    pub(crate) const ALL: [Self; 3] = [Self::LiuTsang, Self::Ccnet, Self::Order];

    pub(crate) fn plan(self) -> Plan {
        let (data, methods) = match self {
            Self::LiuTsang => LIU_TSANG.layout("auto-f1"),
            Self::Ccnet => CCNET_ACCURACY.layout("auto-subset"),
            Self::Order => (ORDER_DATA.to_vec(), ORDERS.to_vec()),
        };
        let top_ten = self != Self::LiuTsang;
        Plan {
            study: self,
            data: data
                .into_iter()
                .map(|name| DataSet { name, top_ten })
                .collect(),
            methods,
        }
    }

    /// What each of its tables shows.
    pub(crate) fn tables(self) -> &'static [(Figure, Option<Published>)] {
        match self {
            Self::LiuTsang => &[
                (Figure::ExampleF1, Some(LIU_TSANG)),
                (Figure::MacroF1, None),
                (Figure::MicroF1, None),
            ],
            Self::Ccnet => &[
                (Figure::SubsetAccuracy, Some(CCNET_ACCURACY)),
                (Figure::SelectedFeatures, Some(CCNET_FEATURES)),
            ],
            Self::Order => &[
                (Figure::MarginCost, None),
                (Figure::ExampleF1, None),
                (Figure::SubsetAccuracy, None),
            ],
        }
    }
}

/// A published table as CSV, with a row per data set and a column per method.
#[derive(Clone, Copy)]
pub(crate) struct Published(&'static str);

impl Published {
    fn rows(self) -> Vec<Vec<&'static str>> {
        self.0
            .lines()
            .map(|line| line.split(',').collect())
            .collect()
    }

    /// Its data sets, and its methods followed by `added`.
    fn layout(self, added: &'static str) -> (Vec<&'static str>, Vec<&'static str>) {
        let rows = self.rows();
        let data = rows[1..].iter().map(|row| row[0]).collect();
        (data, [&rows[0][1..], &[added]].concat())
    }

    pub(crate) fn get(self, data: &str, method: &str) -> Option<f64> {
        let rows = self.rows();
        let column = rows[0].iter().position(|&name| name == method)?;
        rows.iter().find(|row| row[0] == data)?[column].parse().ok()
    }
}
