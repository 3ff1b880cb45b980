"""What bases are made from: expert trees and small tables."""
