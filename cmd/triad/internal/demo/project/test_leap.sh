expect "2023 is common"
expect "2024 is leap"
expect "1900 is common"
